import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection

import pytest

from talkover import TalkoverError
from talkover.cli import app
from talkover.server.rules import Rules

TRANSCRIPTIONS = "/v1/audio/transcriptions"
MULTIPART = {"Content-Type": "multipart/form-data; boundary=edge"}


def form(text, stream=False):
    field = '--edge\r\nContent-Disposition: form-data; name="{}"{}\r\n\r\n{}\r\n'.format
    return (field("stream", "", stream) + field("file", '; filename="a.wav"', text) + "--edge--\r\n").encode()


def sent(client, path, body=None, **headers):
    connection = HTTPConnection("127.0.0.1", client.base_url.port)
    connection.request("GET" if body is None else "POST", path, body, MULTIPART | headers)
    return connection


def fetch(client, path, body=None, **headers):
    with closing(sent(client, path, body, **headers)) as connection:
        response = connection.getresponse()
        return response.status, json.loads(response.read())


def held(client):
    return fetch(client, "/health")[1]["requests"]


def test_other_hosts_and_origins_are_refused(serve, pipeline):
    client = serve(other_hosts=("Speech.test",))
    own = f"127.0.0.1:{client.base_url.port}"
    allowed = [{"Origin": f"http://{own}"}, {"Host": "localhost:1"}, {"Host": "[::1]:1"}, {"Host": "speech.test"}]
    refused = [{"Host": name} for name in ("other.test", "localhost.other.test", "192.0.2.1", "[")]
    refused += [{"Origin": origin} for origin in ("http://other.test", "null", "http://127.0.0.1:1")]
    statuses = [fetch(client, TRANSCRIPTIONS, form("x"), **headers)[0] for headers in allowed + refused]
    assert statuses == [200] * len(allowed) + [403] * len(refused)
    assert len(pipeline.calls) == len(allowed)


def test_the_key(serve, pipeline):
    client = serve(api_key="secret")
    for path, body in [(TRANSCRIPTIONS, form("x")), ("/page", form("x")), ("/v1/models", None)]:
        for headers in ({}, {"Authorization": "Bearer wrong"}, {"Authorization": "Bearer sécret"}):
            status, answer = fetch(client, path, body, **headers)
            assert (status, answer["error"]["code"]) == (401, "invalid_api_key")
    assert fetch(client, TRANSCRIPTIONS, form("x"), Authorization="Bearer secret")[0] == 200
    assert fetch(client, "/health")[0] == 200


def test_only_loopback_goes_without_a_key():
    for host in ("0.0.0.0", "::", "", "speech.test"):
        with pytest.raises(TalkoverError, match="needs a key"):
            Rules(host)
    with pytest.raises(TalkoverError, match="not empty"):
        Rules("0.0.0.0", "")
    rules = Rules("0.0.0.0", "secret")
    assert (rules.knows("192.0.2.1:8000"), rules.knows("other.test"), Rules().host) == (True, False, "127.0.0.1")


def test_stored_voices_are_used_only_if_the_operator_asks():
    def stored(*options):
        bound = app.parse_args(["serve", *options])[1]
        bound.apply_defaults()
        return bound.arguments["settings"].stored_voices

    assert [stored(), stored("--model", "tiny"), stored("--stored-voices")] == [False, False, True]


def test_a_port_in_use_gets_one_line(serve, cli):
    port = serve().base_url.port
    assert cli("serve", "--port", port) == (
        1,
        "",
        f"talkover: cannot listen on 127.0.0.1, port {port}: Address already in use\n",
    )


def test_large_stalled_and_broken_uploads(serve, pipeline):
    client, large = serve(max_upload=0.01, stalled_seconds=0.5), form("x" * 3_000_000)
    assert fetch(client, TRANSCRIPTIONS, large)[0] == 413
    status, answer = fetch(client, TRANSCRIPTIONS, iter([large[:8000], large[8000:]]))  # no stated length
    assert (status, answer["error"]["message"]) == (413, "the request is past the limit of 0.01 MB")
    assert fetch(client, TRANSCRIPTIONS, form("x")[:50], **{"Content-Length": "500"})[0] == 408
    assert fetch(client, TRANSCRIPTIONS, b"no form")[0] == 400
    assert fetch(client, "/v1/audio/translations", form("x"))[1]["error"]["message"] == "Not Found"
    assert (held(client), pipeline.calls) == (0, [])


def test_twenty_at_once_get_their_own_answer_or_429(serve, pipeline, until):
    client = serve(queue=5)
    pipeline.gate.clear()
    with ThreadPoolExecutor(20) as pool:
        answers = [pool.submit(fetch, client, TRANSCRIPTIONS, form(n)) for n in range(20)]
        until(lambda: sum(answer.done() for answer in answers) == 15)
        assert held(client) == 5
        pipeline.gate.set()
    for n, (status, body) in enumerate(answer.result() for answer in answers):
        assert (
            body["text"] == f"{n} Me too." if status == 200 else (status, body["error"]["code"]) == (429, "queue_full")
        )
    assert (len(pipeline.calls), held(client)) == (5, 0)
    assert all(call.file.closed for call in pipeline.calls)


@pytest.mark.parametrize("stream", [False, True])
def test_hanging_up_frees_the_place_and_stops_the_work(serve, pipeline, until, stream):
    client = serve(queue=3)
    pipeline.gate.clear()
    working = sent(client, TRANSCRIPTIONS, form("working", stream))
    until(lambda: pipeline.calls)
    waiting = sent(client, TRANSCRIPTIONS, form("waiting", stream))
    uploading = sent(client, TRANSCRIPTIONS, form("x")[:50], **{"Content-Length": "500"})
    for left, connection in [(3, uploading), (2, waiting), (1, working)]:
        until(lambda left=left: held(client) == left)
        connection.close()
    until(lambda: pipeline.stopped == 1 and not held(client))
    pipeline.gate.set()
    assert fetch(client, TRANSCRIPTIONS, form("next"))[0] == 200
    assert [(call.text, call.file.closed) for call in pipeline.calls] == [("working", True), ("next", True)]
