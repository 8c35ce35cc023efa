import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import talkover
from talkover import Segment, Transcript
from talkover.evaluation.diarization_errors import DiarizationErrors
from talkover.evaluation.sdr import si_sdr
from talkover.evaluation.word_errors import WordErrors
from talkover.formats.seglst import to_seglst


def transcript(*rows):
    return Transcript("a", tuple(sorted((Segment(*row) for row in rows), key=lambda segment: segment.start)))


@st.composite
def transcripts(draw):
    starts = draw(st.lists(st.integers(0, 40), min_size=1, max_size=6, unique=True))
    words = st.lists(st.sampled_from(["a", "to", "cat", "seven"]), min_size=1, max_size=6).map(" ".join)
    return transcript(
        *((draw(st.sampled_from("xyz")), start * 0.73, start * 0.73 + 0.71, draw(words)) for start in starts)
    )


@given(transcripts(), transcripts())
def test_cpwer_and_tcpwer_equal_meeteval(reference, heard):
    meeteval = pytest.importorskip("meeteval")
    theirs = [meeteval.io.SegLST(json.loads(to_seglst(one))) for one in (reference, heard)]
    ours = talkover.score(reference, heard, normalize="none")
    cpwer = meeteval.wer.cp_word_error_rate(*theirs)
    assert (ours.cpwer.errors, ours.cpwer.words) == (cpwer.errors, cpwer.length)
    assert ours.tcpwer.errors == meeteval.wer.tcpwer(*theirs, collar=5)["a"].errors


@given(transcripts(), transcripts())
def test_errors_inside_and_outside_overlap_add_up(reference, heard):
    result = talkover.score(reference, heard, normalize="none")
    assert result.inside_overlap + result.outside_overlap == result.cpwer


def test_planted_errors():
    reference = transcript(("ann", 0, 4, "red fox ran far"), ("bob", 2, 6, "big dog sat low"))
    heard = transcript(("bob", 0, 4, "Red fox, man far."), ("ann", 3, 7, "dog sat low now"))
    result = talkover.score(reference, heard)
    assert result.wer.errors == 8
    assert result.cpwer == WordErrors(8, 1, 1, 1)
    assert (result.inside_overlap, result.outside_overlap) == (WordErrors(4, 1, 1, 0), WordErrors(4, 0, 0, 1))
    assert result.diarization == DiarizationErrors(speech=8, missed=1, invented=1, confused=0)


def test_an_empty_transcript_misses_everything():
    result = talkover.score(transcript(("ann", 0, 4, "red fox")), transcript())
    assert result.cpwer == result.tcpwer == WordErrors(2, 0, 2, 0)
    assert result.diarization.rate == 1


def test_si_sdr_ignores_scale():
    source, noise = np.random.default_rng(0).standard_normal((2, 100_000)).astype(np.float32)
    assert si_sdr(5 * (source + 0.1 * noise), source) == pytest.approx(20, abs=0.1)


def test_mix_then_score_from_the_command_line(cli, examples, tmp_path):
    voices = [f"{name}={examples / name}.opus" for name in ("host", "guest")]
    assert cli("mix", *voices, "--ratio", "-6", "--output-dir", tmp_path)[0] == 0
    mixture = talkover.mix(voices, -6)
    host, guest = (turn.samples().var() for turn in mixture.turns)
    assert 10 * np.log10(host / guest) == pytest.approx(-6, abs=0.01)
    reference, tracks = tmp_path / "reference.json", tmp_path / "tracks"
    result = json.loads(cli("score", reference, reference, "--sources", tracks, "--separated", tracks, "--json")[1])
    assert result["wer"]["rate"] == 0
    assert result["wer"]["words"] > 100
    assert result["si_sdr"] == {"host": 100, "guest": 100}
