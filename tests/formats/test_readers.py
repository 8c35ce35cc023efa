import json
from dataclasses import replace

import pytest

from talkover import TalkoverError, read_transcript
from talkover.formats import render
from talkover.transcript import Segment, Transcript, Word


@pytest.fixture
def read(tmp_path):
    def call(name, text):
        (tmp_path / name).write_bytes(text.encode())
        return read_transcript(tmp_path / name)

    return call


def test_json_comes_back_whole(read, talk, hostile):
    words = [Word("你好", 0, 1), Word("世界", 1, 2, spaced=False), Word("ok", 2, 3)]
    for transcript in (talk, hostile, Transcript("t", (Segment.of("A", words),))):
        assert read("a.json", render(transcript, "json")) == transcript


def test_words_corrected_in_the_json_take_the_times_of_the_old(read, talk):
    text = render(talk, "json").replace("Surely the café complained?", "Surely the book shop complained? Yes.")
    words = read("a.json", text).segments[1].words
    assert [(word.text, word.start, word.end) for word in words] == [
        *[("Surely", 2, 2.4), ("the", 2.4, 2.8), ("book", 2.8, 3), ("shop", 3, 3.2)],
        *[("complained?", 3.2, 3.6), ("Yes.", 3.6, 3.6)],
    ]


def test_whisperx_json(read, talk):
    assert read("my talk.json", render(talk, "whisperx")) == replace(talk, duration=None)
    words = [{"word": "In", "start": 1, "end": 2}, {"word": "2014"}, {"word": "too", "start": 3, "end": 4}]
    (segment,) = read(
        "a.json", json.dumps({"segments": [{"start": 1, "end": 4, "text": " In 2014 too", "words": words}]})
    ).segments
    assert (segment.speaker, segment.words[1]) == ("Unknown", Word("2014", 2, 3))


def test_stm_as_corpora_have_it(read):
    lines = [
        "\ufeff;; a comment",
        "rec\t1  spk_2 3.5 4 <o,f0,male> later words ",
        "rec 1 inter_segment_gap 2 3.5 <o,,unknown>",
        "rec 1 spk_1 4 5 IGNORE_TIME_SEGMENT_IN_SCORING",
        "",
        "rec A spk_1 0 2 first",
    ]
    expected = (Segment("spk_1", 0, 2, "first"), Segment("spk_2", 3.5, 4, "later words"))
    assert read("a.STM", "\r\n".join(lines)) == Transcript("rec", expected)


def test_stm_keeps_a_first_word_that_looks_like_a_label(read, hostile):
    assert [one.text for one in read("a.stm", render(hostile, "stm")).segments] == [
        one.text for one in hostile.segments
    ]


def test_rttm(read):
    text = "SPKR-INFO rec 1 <NA> <NA> <NA> unknown a <NA>\nSPEAKER rec 1 0.1 0.2 <NA> <NA> a <NA>\n"
    assert read("a.rttm", text) == Transcript("rec", (Segment("a", 0.1, 0.3, ""),))


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.stm", "rec 1 a 0 1 fine\nrec 1 Mary Ann 0 1 words", "line 2: not STM"),
        ("a.stm", "rec 1 a 2 1 backwards", "line 1: not STM"),
        ("a.stm", "one 1 a 0 1 x\ntwo 1 a 0 1 x", "holds 2 recordings"),
        ("a.rttm", "SPEAKER rec 1 nan 1 <NA> <NA> a <NA> <NA>", "line 1: not RTTM"),
        ("a.rttm", "SPEAKER rec 1 0 1 <NA> <NA> Speaker 1 <NA> <NA>", "line 1: not RTTM"),
        ("a.rttm", "rec 1 a 0 1 words", "line 1: not RTTM"),
        ("a.json", "[{", "not JSON"),
        ("a.json", '{"text": "x"}', "not SegLST"),
        ("a.json", '[{"words": "x", "start_time": 0, "end_time": 1}]', "has no 'speaker'"),
        ("a.json", '[{"speaker": "a", "words": "x", "start_time": 2, "end_time": 1}]', "ends before it starts"),
        ("a.json", "[3]", "segment 1 needs"),
    ],
)
def test_a_bad_file_names_its_fault(read, name, text, cause):
    with pytest.raises(TalkoverError, match=cause):
        read(name, text)


@pytest.mark.parametrize("kind", ["stm", "rttm"])
def test_score_reads_it(cli, talk, tmp_path, kind):
    reference = tmp_path / f"reference.{kind}"
    reference.write_text(render(talk, kind), encoding="utf-8")
    (tmp_path / "heard.json").write_text(render(replace(talk, segments=talk.segments[:-1]), "json"), encoding="utf-8")
    status, out, _ = cli("score", reference, tmp_path / "heard.json", "--json")
    assert status == 0
    if kind == "stm":
        assert json.loads(out)["cpwer"]["deletions"] == 1
    else:
        assert json.loads(out)["diarization"]["missed"] == pytest.approx(0.4)
