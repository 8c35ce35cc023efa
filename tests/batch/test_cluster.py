import tempfile
from collections import Counter
from importlib.util import find_spec
from ipaddress import ip_address
from pathlib import Path

import pytest

import talkover
from talkover.batch.cluster import Seat, _after_failure, _seats
from talkover.batch.folder import Job
from talkover.batch.sources import Source


@pytest.mark.skipif(not (find_spec("ray") and find_spec("psutil")), reason="needs Ray and psutil")
def test_a_killed_worker_loses_nothing(cli, examples, tmp_path):
    from benchmarks.serving.batches import with_a_worker_killed
    from benchmarks.serving.example import clips, contents

    clips(tmp_path / "in", 3, seconds=4)
    (tmp_path / "in/empty.wav").touch()
    talkover.enroll("Stored", examples / "host.opus")
    arguments = [tmp_path / "in", "--model=tiny", "--no-adapt", "--format=txt,json,html"]
    scratch = set(Path(tempfile.gettempdir()).glob("talkover-*-0"))
    run = with_a_worker_killed(arguments, tmp_path / "ray")
    assert "its worker failed; trying again" in run.messages
    assert "in/empty.wav: the file is empty\ntalkover: 3 done, 1 failed" in run.messages
    assert (run.status, run.survivors, set(Path(tempfile.gettempdir()).glob("talkover-*-0"))) == (1, 0, scratch)
    assert run.addresses
    assert all(ip_address(one.removeprefix("::ffff:")).is_loopback for one in run.addresses)
    cli("transcribe", *arguments, "-o", tmp_path / "local")
    assert contents(tmp_path / "ray") == contents(tmp_path / "local")
    assert "Stored: Welcome back" in (tmp_path / "ray/clip00.txt").read_text()


def test_each_machine_is_shared_among_its_workers():
    machines = [({"CPU": 9.0, "GPU": 1.0}, True), ({"CPU": 1.0}, True), ({}, True), ({"CPU": 4.0}, False)]
    nodes = [{"Resources": resources, "Alive": alive} for resources, alive in machines]

    def shares(workers, device):
        return [tuple(seat.resources.values()) for seat in _seats(nodes, workers, device)]

    assert shares(1, "cpu") == [(9, 0), (1, 0)]
    assert shares(2, "auto") == [(4, 0.5), (4, 0.5), (0.5, 0), (0.5, 0)]
    assert shares(1, "cuda") == [(9, 1)]


def test_a_recording_that_kills_every_worker_is_given_up():
    job, deaths = Job(Source(Path("a.wav"), "a.wav"), None), Counter()
    with pytest.warns(talkover.TalkoverWarning, match="trying again"):
        replies = [_after_failure(Seat("", {}), job, deaths, "killed") for _ in range(3)]
    assert [reply and reply.error for reply in replies] == [None, None, "its worker failed 3 times (killed)"]
