"""The whole product on speech whose words are known. Whisper is tiny and adaptation is off, for speed."""

import json
import subprocess
import sys

import numpy as np
import pytest

import talkover
from talkover.audio import RATE
from talkover.audio.read import read_audio
from talkover.evaluation.mixture import Mixture, Turn
from talkover.evaluation.sdr import si_sdr
from talkover.voices.samples import read_clips
from talkover.voices.store import keep
from talkover.voices.voice import Voice

QUICK = {"model": "tiny", "adapt": False, "language": "en"}


@pytest.fixture(scope="module")
def readers(corpora):
    """Real speech of three people who never say the same sentence."""
    starts = {"bdl": 0, "slt": 30, "kathleen": 60}
    paths = {name: sorted((corpora / "readers" / name).rglob("*.opus"))[n : n + 14] for name, n in starts.items()}
    return {name: [clip for path in own for clip in read_clips(path)] for name, own in paths.items()}


@pytest.fixture(scope="module")
def talk(readers):
    """Two people take turns of two sentences, and each cuts a second into the other's."""
    turns, clock = [], 0.3
    for n in range(12):
        name = ["bdl", "slt"][n // 2 % 2]
        turns.append(Turn(name, readers[name][n // 4 * 2 + n % 2], clock))
        clock = turns[-1].end - 1.5 * (n % 2)
    return Mixture(turns)


def sample(readers, name):
    return Voice(name, tuple(readers[name][8:]))


def test_the_example_with_nobody_enrolled(cli, examples, tmp_path):
    options = ["--model=tiny", "--format=json", "--format=txt", "--output-dir", tmp_path]
    written = f"{tmp_path / 'interview.json'}\n{tmp_path / 'interview.txt'}\n"
    status, out, err = cli("transcribe", examples / "interview.opus", *options)
    assert (status, sorted(out.split()), err) == (0, written.split(), "")
    assert talkover.score(examples / "interview.reference.json", tmp_path / "interview.json").cpwer.rate < 0.2
    assert "Speaker 1: Welcome back" in (tmp_path / "interview.txt").read_text()
    rows = json.loads((tmp_path / "interview.json").read_text())
    assert {row["speaker"] for row in rows} == {"Speaker 1", "Speaker 2"}
    assert [row["overlapped"] for row in rows if "Welcome" in row["words"] or "neighbors" in row["words"]] == [
        False,
        True,
    ]
    assert all(0 <= word["confidence"] <= 1 for row in rows for word in row["word_times"])


def test_separating_beats_one_pass_and_an_absent_voice_says_nothing(readers, talk):
    voices = [sample(readers, name) for name in readers]
    ours, plain = (talkover.transcribe(talk.audio(), voices, method=method, **QUICK) for method in ("neural", "none"))
    assert ours.speakers == ["bdl", "slt"]
    errors, plain_errors = (talkover.score(talk.reference(), one).wer for one in (ours, plain))
    assert errors.rate < 0.25
    assert errors.errors < plain_errors.errors


def test_a_stored_voice_is_named_and_a_stranger_is_not(readers, talk):
    for name in ("bdl", "kathleen"):
        keep(sample(readers, name))
    assert talkover.separate(talk.audio(), adapt=False).speakers == ["bdl", "Speaker 1"]
    assert talkover.separate(talk.audio(), adapt=False, stored_voices=False).speakers == ["Speaker 1", "Speaker 2"]


def test_separated_files_line_up_with_their_sources(talk, tmp_path):
    paths = talkover.separate(talk.audio(), adapt=False).save(tmp_path)
    for path, source in zip(paths, talk.sources().values(), strict=True):
        found = read_audio(path)
        assert si_sdr(found, source) > 10
        assert found.std() == pytest.approx(source.std(), rel=0.15)


@pytest.mark.parametrize("bleed", [0, 0.2])
def test_a_microphone_each_gives_every_sentence_once(talk, bleed):
    first, second = talk.sources().values()
    channels = np.stack([first + bleed * np.roll(second, 90), 0.5 * (second + bleed * np.roll(first, 90))])
    transcript = talkover.transcribe(channels, **QUICK)
    assert len(transcript.speakers) == 2
    assert talkover.score(talk.reference(), transcript).cpwer.rate < 0.15


def test_a_monologue_has_one_speaker_and_is_untouched(readers):
    speech = np.concatenate([clip.samples for clip in readers["kathleen"]])
    separation = talkover.separate(speech)
    assert separation.speakers == ["Speaker 1"]
    assert si_sdr(separation.audio("Speaker 1"), speech) > 30


@pytest.mark.parametrize("level", [0, 0.05])
@pytest.mark.parametrize("enrolled", [[], ["host", "guest"]])
def test_silence_and_hiss_give_no_words(examples, level, enrolled):
    hiss = np.random.default_rng(0).normal(0, level, 20 * RATE)
    voices = {name: examples / f"{name}.opus" for name in enrolled}
    assert talkover.transcribe(hiss, voices, model="tiny").segments == ()


@pytest.mark.parametrize("seconds", [0.001, 0.1, 0.9])
def test_a_very_short_recording_is_no_error(examples, seconds):
    transcript = talkover.transcribe(read_audio(examples / "host.opus")[: int(seconds * RATE)], speakers=2, **QUICK)
    assert seconds < 0.5 or "evening" in transcript.segments[0].text.lower()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--voice=nobody"], "no stored voice is named 'nobody'"),
        (["--voice=a={}/host.opus", "--voice=b={}/host.opus"], "same sample"),
        (["--voice=a={}/samples.trans.txt"], "samples.trans.txt"),
        (["--method=magic"], "no such method"),
        (["--speakers=0"], "--speakers must be from 1"),
        (["--model=huge"], "--model huge"),
    ],
)
def test_bad_input_gets_one_line(cli, examples, own_store, options, cause):
    status, out, err = cli("transcribe", examples / "interview.opus", *(option.format(examples) for option in options))
    assert (status != 0, out, err.count("\n")) == (True, "", 1)
    assert cause in err
    assert not list(own_store.iterdir())


def test_help_imports_nothing_heavy():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "talkover", "--help"], capture_output=True, text=True
    )
    assert "transcribe" in done.stdout
    assert not {line.split()[-1] for line in done.stderr.splitlines()} & {"numpy", "torch", "av", "scipy"}
