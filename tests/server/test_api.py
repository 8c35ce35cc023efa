"""OpenAI's contract, through its own client."""

import base64
import json
import os
import shutil
from itertools import pairwise
from pathlib import Path

import pytest

openai = pytest.importorskip("openai", reason="needs the openai package")
types = pytest.importorskip("openai.types.audio")


def ask(client, text="Hello.", **fields):
    return client.audio.transcriptions.create(**{"file": ("a.wav", text.encode()), "model": "whisper-1"} | fields)


def strictly(kind, answer):
    """The client itself checks no answer against its types."""
    return kind.model_validate(answer.to_dict())


def data_url(content):
    return f"data:audio/ogg;base64,{base64.b64encode(content).decode()}"


def test_real_speech_gives_the_command_lines_words_and_leaves_nothing(serve, cli, examples, own_store):
    names, recording = ["host", "guest"], examples / "interview.opus"
    voices = [f"--voice={name}={examples / name}.opus" for name in names]
    rows = json.loads(cli("transcribe", recording, *voices, "--model=tiny", "--no-adapt", "--format=json")[1])
    shutil.rmtree(own_store / "fitted")
    answer = ask(
        serve(),
        file=recording,
        model="gpt-4o-transcribe-diarize",
        response_format="diarized_json",
        chunking_strategy="auto",
        known_speaker_names=names,
        known_speaker_references=[data_url((examples / f"{name}.opus").read_bytes()) for name in names],
    )
    segments = strictly(types.TranscriptionDiarized, answer).segments
    assert [(one.speaker, one.start, one.end, one.text) for one in segments] == [
        (row["speaker"], row["start_time"], row["end_time"], row["words"]) for row in rows
    ]
    assert "roof of a library" in answer.text
    assert any(later.start < earlier.end - 1 for earlier, later in pairwise(segments))
    assert [*own_store.glob("fitted/*"), *Path(os.environ["TALKOVER_FITTED"]).iterdir()] == []


def test_each_response_format(serve, pipeline):
    client = serve()
    plain = strictly(types.Transcription, ask(client, include=["logprobs"]))
    assert (plain.text, plain.usage.seconds, plain.logprobs[0].logprob) == ("Hello. Me too.", 4, -0.693)
    assert ask(client, response_format="text") == "Hello. Me too.\n"
    assert "2\n00:00:01,000 --> 00:00:03,000\nSpeaker 2: Me too.\n" in ask(client, response_format="srt")
    assert "00:00:01.000 --> 00:00:03.000\n<v Speaker 2>Me too.\n" in ask(client, response_format="vtt")
    answer = ask(client, response_format="verbose_json", timestamp_granularities=["word", "segment"])
    verbose = strictly(types.TranscriptionVerbose, answer)
    assert [(word.word, word.start) for word in verbose.words] == [("Hello.", 0), ("Me", 1), ("too.", 2)]
    assert [(one.id, one.text, one.speaker) for one in verbose.segments] == [(0, "Hello.", "A"), (1, "Me too.", "B")]
    assert ask(client, response_format="verbose_json").words is None


def test_a_stranger_never_takes_a_known_speakers_letter(serve, pipeline, examples):
    known = {
        "known_speaker_names": ["A"],
        "known_speaker_references": [data_url((examples / "host.opus").read_bytes())],
    }
    answer = ask(serve(), response_format="diarized_json", **known)
    assert [one.speaker for one in answer.segments] == ["B", "C"]


def test_streaming(serve, pipeline):
    client = serve()
    *deltas, done = ask(client, stream=True)
    assert "".join(event.delta for event in deltas) == done.text == "Hello. Me too."
    events = list(ask(client, stream=True, response_format="diarized_json"))
    assert [event.type.rpartition(".")[2] for event in events] == ["delta", "segment", "delta", "segment", "done"]
    segment = strictly(types.TranscriptionTextSegmentEvent, events[3])
    assert (segment.speaker, segment.start, segment.id) == ("B", 1, events[2].segment_id)
    with pytest.raises(openai.BadRequestError, match="not an audio file"):
        ask(client, "bad", stream=True)


def test_a_crash_tells_the_client_nothing_private(serve, pipeline, until):
    client = serve()
    with pytest.raises(openai.InternalServerError) as caught:
        ask(client, "crash")
    assert (caught.value.type, "private" in str(caught.value)) == ("server_error", False)
    pipeline.gate.clear()
    stream = ask(client, "crash", stream=True)
    pipeline.gate.set()
    with pytest.raises(openai.APIError, match="failed to transcribe"):
        list(stream)
    assert ask(client).text == "Hello. Me too."


def test_fields_reach_the_settings_and_others_do_not(serve, pipeline):
    extra = {"speakers": 2, "stored_voices": True, "grammar": "phrases.txt", "method": "none"}
    ask(serve(), language="de", prompt="Bees.", keywords=["hive", "queen"], temperature=0.2, extra_body=extra)
    settings = pipeline.calls[0].settings
    assert (settings.language, settings.initial_prompt, settings.speakers) == ("de", "Bees. hive, queen", 2)
    assert (settings.stored_voices, settings.grammar, settings.method, settings.model) == (
        False,
        None,
        "neural",
        "tiny",
    )


def test_models(serve, pipeline, tmp_path):
    client = serve()
    names = [openai.types.Model.model_validate(one.to_dict()).id for one in client.models.list()]
    assert names[0] == client.models.retrieve(names[0]).id == "openai/whisper-tiny"
    for name in [*names, "tiny", *openai.types.AudioModel.__args__]:
        ask(client, model=name)
    for name in ("openai/whisper-base", "small", str(tmp_path)):
        with pytest.raises(openai.NotFoundError) as caught:
            ask(client, model=name)
        assert (caught.value.code, caught.value.param) == ("model_not_found", "model")
    assert {call.settings.model for call in pipeline.calls} == {"tiny"}


def test_bad_fields_are_named(serve, pipeline, examples):
    client, sample = serve(), examples / "host.opus"
    not_data = [
        str(sample),
        sample.as_uri(),
        f"{client.base_url}models",
        "data:audio/wav;base64,???",
        data_url(b"text"),
    ]
    cases = [
        ({"response_format": "docx"}, "response_format"),
        ({"temperature": 3}, "temperature"),
        ({"stream": True, "response_format": "srt"}, "stream"),
        ({"extra_body": {"speakers": 99}}, "speakers"),
        ({"known_speaker_names": ["a"]}, "known_speaker_references"),
        ({"known_speaker_names": ["a\nb"], "known_speaker_references": [data_url(b"x")]}, "known_speaker_names"),
        *(
            ({"known_speaker_names": ["a"], "known_speaker_references": [one]}, "known_speaker_references")
            for one in not_data
        ),
    ]
    for fields, param in cases:
        with pytest.raises(openai.BadRequestError) as caught:
            ask(client, **fields)
        assert (caught.value.param, caught.value.type) == (param, "invalid_request_error")
    with pytest.raises(openai.BadRequestError, match="the audio itself"):
        client.post("/audio/transcriptions", cast_to=object, body={"file": str(sample)})
    assert pipeline.calls == []


def test_the_real_pipelines_refusals(serve, examples):
    client = serve()
    with pytest.raises(openai.BadRequestError, match="not an audio file"):
        ask(client, "just text")
    with pytest.raises(openai.BadRequestError) as caught:
        ask(client, file=examples / "host.opus", language="klingon")
    assert caught.value.param == "language"
