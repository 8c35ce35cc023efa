import re

import ass
import pysubs2
import pytest
import srt
import webvtt
from hypothesis import given
from hypothesis import strategies as st

from talkover import TalkoverError
from talkover.formats import render
from talkover.transcript import Segment, Transcript, Word, joined


def visible(text):
    return " ".join(text.translate(str.maketrans("｛｝", "{}", "\u2060")).split())


def srt_cues(transcript):
    return [(c.start.total_seconds(), c.end.total_seconds(), c.content) for c in srt.parse(render(transcript, "srt"))]


def test_srt_cues_overlap_and_name_their_speaker(talk):
    assert srt_cues(talk)[:2] == [
        (0.5, 4.1, "Ann: The bees live on\nthe roof of a library."),
        (2.0, 3.6, "Zoë Ng: Surely the café complained?"),
    ]


def test_a_long_sentence_is_cut_at_punctuation(talk):
    pieces = [text for start, _, text in srt_cues(talk) if 5 <= start < 15]
    assert len(pieces) > 1
    assert all(text.endswith((",", ".")) for text in pieces)


def test_a_brief_cue_stays_up_until_the_next(said):
    transcript = Transcript("t", (said("A", 0, "Yes."), said("B", 0.7, "No.")))
    assert [cue[:2] for cue in srt_cues(transcript)] == [(0, 0.7), (0.7, 1.7)]


def test_vtt_has_voice_tags(talk):
    cues = webvtt.from_string(render(talk, "vtt"))
    assert (cues[1].start, cues[1].end, cues[0].end) == ("00:00:02.000", "00:00:03.600", "00:00:04.100")
    for speaker in talk.speakers:
        assert visible(" ".join(cue.text for cue in cues if cue.voice == speaker)) == talk.text_of(speaker)


def test_ass_gives_each_speaker_a_colour(talk):
    document = ass.parse_string(render(talk, "ass"))
    first, second = document.events[:2]
    assert (second.name, second.start.total_seconds(), second.text) == (
        "Zoë Ng",
        2,
        "Zoë Ng: Surely the café complained?",
    )
    colours = {style.name: style.primary_color.to_int() for style in document.styles}
    assert colours[first.style] != colours[second.style]


def test_ass_refuses_times_that_it_cannot_hold(said):
    with pytest.raises(TalkoverError, match="10 hours"):
        render(Transcript("t", (said("A", 36_000, "Late."),)), "ass")


def test_markup_stays_text_in_srt(hostile):
    text = render(hostile, "srt")
    events = pysubs2.SSAFile.from_string(text)  # it acts on tags, as a player does
    assert text.count("-->") == len(events)
    for one in hostile.segments:
        own = [visible(event.plaintext) for event in events if visible(event.plaintext).startswith(one.speaker)]
        assert "".join(line.removeprefix(f"{one.speaker}:") for line in own).replace(" ", "") == one.text.replace(
            " ", ""
        )


def test_markup_stays_text_in_vtt(hostile):
    text = render(hostile, "vtt")
    cues = webvtt.from_string(text)
    assert text.count("-->") == len(cues)
    for one in hostile.segments:
        own = [cue.text for cue in cues if cue.voice == one.speaker]
        assert visible(" ".join(own)) == one.text


def test_markup_stays_text_in_ass(hostile):
    events = ass.parse_string(render(hostile, "ass")).events
    assert {event.name for event in events} == {'=1+1 <b>"x"</b>', "../a\\b， --> c"}
    assert not any(re.search(r"[{}]|\\[^N\u2060]", event.text) for event in events)
    assert "{\\an8}two\\Nthree" in visible(" ".join(event.text for event in events))


words = st.builds(Word, st.text("ab,.語", min_size=1, max_size=60), st.just(0), st.just(0), spaced=st.booleans())


@given(st.lists(st.tuples(words, st.floats(0, 3)), min_size=1, max_size=30), st.text("N", min_size=1, max_size=100))
def test_any_speech_fits_two_lines_of_42_and_loses_nothing(timed, name):
    clock, placed = 0.0, []
    for word, seconds in timed:
        placed.append(Word(word.text, clock, clock := clock + seconds, spaced=word.spaced))
    transcript = Transcript("t", (Segment.of(name, placed),))
    cues = srt_cues(transcript)
    for start, end, text in cues:
        assert start < end <= start + 7.001
        assert len(text.split("\n")) <= 2
        assert max(map(len, text.split("\n"))) <= 42
    assert re.sub(r"N+…?:|\s", "", "".join(text for *_, text in cues)) == joined(placed).replace(" ", "")
    lines = [cue.text.split("\n") for cue in webvtt.from_string(render(transcript, "vtt"))]
    assert all(len(cue) <= 2 and max(map(len, cue)) <= 42 for cue in lines)
