"""Each format is read back by something that did not write it."""

import csv
import io
import json
from dataclasses import replace
from xml.etree import ElementTree

import pytest
import textgrid

from talkover.formats import FORMATS, render, render_files
from talkover.transcript import Segment, Transcript, Word


@pytest.fixture
def meeteval():
    return pytest.importorskip("meeteval.io", reason="needs MeetEval, which needs a compiler")


@pytest.fixture(params=["talk", "hostile"])
def either(request):
    return request.getfixturevalue(request.param)


def rows(transcript):
    return sorted((one.speaker, one.start, one.end, one.text) for one in transcript.segments)


def test_text(talk):
    assert render(talk, "txt").splitlines()[1] == "[00:02.0 - 00:03.6] Zoë Ng: Surely the café complained?"


def test_seglst(either, meeteval):
    pytest.importorskip("simplejson", reason="MeetEval reads JSON with it")
    read = meeteval.SegLST.parse(render(either, "json"), parse_float=float)
    assert sorted((one["speaker"], one["start_time"], one["end_time"], one["words"]) for one in read) == rows(either)


def test_stm_and_rttm(either, meeteval):
    expected = [(one.speaker.replace(" ", "_"), one.start, one.end) for one in either.segments]
    stm, rttm = meeteval.STM.parse(render(either, "stm")), meeteval.RTTM.parse(render(either, "rttm"))
    assert [(one.speaker_id, float(one.begin_time), float(one.end_time)) for one in stm] == expected
    assert [(one.speaker_id, float(one.begin_time), float(one.begin_time + one.duration)) for one in rttm] == expected
    assert [one.transcript.removeprefix("<o> ") for one in stm] == [one.text for one in either.segments]
    assert {one.filename for one in [*stm, *rttm]} == {either.session_id.replace(" ", "_")}


def test_ctm_is_a_file_for_each_speaker(talk, meeteval):
    files = render_files(talk, "ctm")
    assert list(files) == [".Ann.ctm", ".Zoë Ng.ctm"]
    read = [(one.word, float(one.begin_time), float(one.duration)) for one in meeteval.CTM.parse(files[".Zoë Ng.ctm"])]
    assert read == [
        ("Surely", 2, 0.4),
        ("the", 2.4, 0.4),
        ("café", 2.8, 0.4),
        ("complained?", 3.2, 0.4),
        ("Good.", 15, 0.4),
    ]


def test_names_that_would_merge_are_kept_apart(said, hostile):
    transcript = Transcript("t", (said("a b", 0, "x"), said("a_b", 1, "y"), said("A B", 2, "z")))
    assert [line.split()[2] for line in render(transcript, "stm").splitlines()] == ["a_b", "a_b-2", "A_B"]
    assert list(render_files(transcript, "ctm")) == [".a b.ctm", ".a_b.ctm", ".A B-2.ctm"]
    assert not set('/\\<>"') & set("".join(render_files(hostile, "ctm")))


def read_textgrid(transcript, folder):
    (folder / "grid").write_text(render(transcript, "textgrid"), encoding="utf-8")
    return textgrid.TextGrid.fromFile(str(folder / "grid"))


def test_textgrid(either, tmp_path):
    grid = read_textgrid(either, tmp_path)
    read = [
        (tier.name.replace('""', '"'), one.minTime, one.maxTime, one.mark) for tier in grid for one in tier if one.mark
    ]
    assert sorted(read) == rows(either)
    assert (len(grid), grid.maxTime) == (2, either.duration)


def test_a_tier_takes_instants_and_a_speaker_who_overlaps_themselves(tmp_path):
    segments = (Segment("A", 0, 2, "one"), Segment("A", 1, 3, "two"), Segment("A", 4, 4, "three"))
    (tier,) = read_textgrid(Transcript("t", segments), tmp_path)
    assert [(one.minTime, one.maxTime, one.mark) for one in tier] == [
        (0, 3, "one two"),
        (3, 4, ""),
        (4, 4.001, "three"),
    ]


def test_eaf(either):
    root = ElementTree.fromstring(render(either, "elan").encode())
    slots = {slot.get("TIME_SLOT_ID"): int(slot.get("TIME_VALUE")) / 1000 for slot in root.iter("TIME_SLOT")}
    read = [
        (tier.get("TIER_ID"), slots[one.get("TIME_SLOT_REF1")], slots[one.get("TIME_SLOT_REF2")], one[0].text)
        for tier in root.iter("TIER")
        for one in tier.iter("ALIGNABLE_ANNOTATION")
    ]
    assert sorted(read) == rows(either)
    assert len(root.findall("TIER")) == 2


def test_tsv_holds_no_formula(hostile):
    assert list(csv.reader(io.StringIO(render(hostile, "tsv")), csv.excel_tab)) == [
        ["start", "end", "speaker", "text"],
        ["0", "1600", "'" + hostile.segments[0].speaker, hostile.segments[0].text],
        ["1000", "2200", hostile.segments[1].speaker, "'" + hostile.segments[1].text],
    ]


def test_whisperx(talk):
    document = json.loads(render(talk, "whisperx"))
    word = {"word": "Good.", "start": 15.0, "end": 15.4, "score": 0.9, "speaker": "Zoë Ng"}
    assert document["segments"][-1] == {"start": 15, "end": 15.4, "text": "Good.", "words": [word], "speaker": "Zoë Ng"}
    assert (len(document["word_segments"]), document["word_segments"][-1], document["language"]) == (36, word, "en")


@pytest.mark.parametrize("name", FORMATS)
def test_a_line_break_cannot_start_a_record(name):
    def transcript(gap):
        return Transcript(f"a{gap}b", (Segment.of(f"c{gap}d", [Word(f"e{gap}f", 0, 1)]),))

    assert render(transcript("\r\n\x00\u2028\udc80"), name) == render(transcript(" "), name)


def test_silence_gives_files_that_open(talk, tmp_path):
    silence = replace(talk, segments=())
    files = {name: render(silence, name) for name in FORMATS}
    assert (files["txt"], files["srt"], files["vtt"].strip(), json.loads(files["json"])) == ("", "", "WEBVTT", [])
    assert "No speech was found" in files["html"]
    assert [one.mark for one in read_textgrid(silence, tmp_path)[0]] == [""]
