"""Real digits, spoken over each other, through the public API and the command line."""

import json
from itertools import islice

import numpy as np
import pytest
from scipy.signal import butter, sosfilt

import talkover
from talkover.audio import RATE
from talkover.audio.level import at_standard_level
from talkover.audio.read import read_audio
from talkover.audio.recording import Recording
from talkover.audio.spans import Span
from talkover.audio.write import write_flac
from talkover.errors import TalkoverWarning
from talkover.progress import silent
from talkover.recognition.hmm.composite import compose
from talkover.recognition.hmm.lexicon import DIGITS, Lexicon, words_in
from talkover.recognition.hmm.surroundings import measure_surroundings
from talkover.settings import Settings
from talkover.voices.samples import as_clip, read_clips
from talkover.voices.store import keep
from talkover.voices.voice import Voice

SAID = {"jackson": [3, 1, 4, 5, 9, 2, 6, 8, 7, 0], "theo": [2, 7, 1, 8, 0, 5, 9, 4, 3, 6]}
EXPECTED = {name: [DIGITS[digit] for digit in digits] for name, digits in SAID.items()}


@pytest.fixture(scope="module")
def take(corpora):
    return lambda name, digit, n: read_audio(corpora / "digits" / name / f"{digit}_{name}_{n}.flac")


@pytest.fixture(scope="module")
def voices(take):
    def voice(name):
        return Voice(name, tuple(as_clip(take(name, d, n), DIGITS[d]) for d in DIGITS for n in range(20, 40)))

    return {name: voice(name) for name in ("jackson", "theo", "nicolas")}


@pytest.fixture
def pair(voices, own_store, monkeypatch):
    monkeypatch.setenv("TALKOVER_FITTED", str(own_store.parent / "hmm-fitted"))  # train each voice once
    return [voices[name] for name in SAID]


@pytest.fixture
def grammar(tmp_path):
    (path := tmp_path / "digits.txt").write_text("\n".join(DIGITS.values()))
    return path


@pytest.fixture(scope="module")
def tracks(take):
    """Each voice's digit n starts at n + 1 seconds."""
    tracks = np.zeros((2, 12 * RATE), np.float32)
    for track, (name, digits) in zip(tracks, SAID.items(), strict=True):
        for n, digit in enumerate(digits, 1):
            samples = at_standard_level(take(name, digit, 12))
            track[n * RATE :][: len(samples)] = samples
    return tracks


def right(transcript, name):
    """How many of the digits are there, each at its own time, less those that are not."""
    words = [word for segment in transcript.segments if segment.speaker == name for word in segment.words]
    hits = sum(abs(w.start - n) < 0.3 and w.text == said for w in words for n, said in enumerate(EXPECTED[name], 1))
    return hits - max(len(words) - len(EXPECTED[name]), 0)


@pytest.mark.parametrize(
    ("method", "tune", "least"),
    [
        ("compose", [], 9),
        ("joint", [], 9),
        ("marginal", [], 7),
        ("marginal", ["mask=bounded"], 5),
        ("compose", ["front_end=paper", "approximation=lognormal", "bigram=false"], 7),
    ],
)
def test_both_voices_digits_are_heard(pair, grammar, tracks, method, tune, least):
    transcript = talkover.transcribe(tracks.sum(axis=0), pair, method=method, grammar=grammar, tune=tune)
    assert min(right(transcript, name) for name in SAID) >= least


def test_a_voice_10_db_down_is_heard(pair, grammar, tracks):
    transcript = talkover.transcribe(tracks[0] * 0.316 + tracks[1], pair, method="joint", grammar=grammar)
    assert min(right(transcript, name) for name in SAID) >= 9


def test_a_silent_voice_gets_no_words(pair, voices, grammar, tracks):
    transcript = talkover.transcribe(tracks[1], [*pair, voices["nicolas"]], method="compose", grammar=grammar)
    assert transcript.speakers == ["theo"]
    assert right(transcript, "theo") >= 9


@pytest.mark.parametrize("method", ["compose", "joint", "marginal"])
@pytest.mark.parametrize("samples", [1, 3 * RATE])
def test_silence_has_no_words(pair, grammar, method, samples):
    silence = np.zeros(samples, np.float32)
    assert not talkover.transcribe(silence, pair, method=method, grammar=grammar, tune=["snr=0"]).segments


def test_words_outside_the_grammar_are_left_out(pair, grammar, tracks):
    grammar.write_text("three\nsix\n")
    assert talkover.transcribe(tracks[0], pair[:1], method="compose", grammar=grammar).text_of("jackson") == "three six"


def test_words_that_were_never_enrolled_are_recognised(corpora, grammar):
    clips = list(islice(read_clips(corpora / "readers" / "bdl"), 90))
    voice, said = Voice("bdl", tuple(clips[:80])), words_in(clips[85].words)
    enrolled = {word for clip in voice.clips for word in words_in(clip.words)}
    new = sorted({word for clip in clips[80:] for word in words_in(clip.words) if word.isalpha()} - enrolled)
    gap = max(set(said) & set(new), key=len)
    grammar.write_text(
        "\n".join(" ".join(word if one == gap else one for one in said) for word in new if Lexicon().pronounce(word))
    )
    transcript = talkover.transcribe(clips[85].samples, [voice], method="compose", grammar=grammar)
    assert len(new) > 20
    assert transcript.text_of("bdl").split() == said


def test_a_planted_channel_and_noise_are_measured(pair, grammar, tracks):
    task = compose(pair, Settings(method="compose", grammar=grammar), silent).task
    dull = sosfilt(butter(1, 400, fs=RATE, output="sos"), tracks[0])
    hiss = np.random.default_rng(0).normal(0, 0.002, len(dull))
    recording = Recording.open(dull * tracks[0].std() / dull.std() + tracks[1] + hiss)
    speech = [Span(n * RATE - 1600, n * RATE + 13_000) for n in range(1, 11)]
    found = measure_surroundings(recording.mono, speech, task.models, task.options)
    tilts = found.channels[:, 2:5].mean(axis=1) - found.channels[:, 15:19].mean(axis=1)
    # The filter falls 2.9 nats from 300 Hz to 2.1 kHz. On ten words, the prior holds the estimate back.
    assert 0.8 < tilts[0] < 2.9 and abs(tilts[1]) < 0.5
    alone = Recording.open(hiss)
    expected = task.options.cepstra.powers(alone.mono, Span(0, alone.length)) * (recording.gain / alone.gain) ** 2
    assert found.noise.mean(axis=0)[8:] == pytest.approx(expected.mean(axis=0)[8:], rel=0.2)


def test_gaps_in_the_enrolment_are_named(voices, grammar, take):
    clips = (*voices["theo"].clips[::4], as_clip(take("theo", 1, 0), "zorblat"))
    grammar.write_text("seven\njudge")
    with pytest.warns(TalkoverWarning) as caught:
        transcript = talkover.transcribe(take("theo", 7, 12), [Voice("theo", clips)], method="compose", grammar=grammar)
    first, second = (str(one.message) for one in caught)
    assert "'theo' is trained without 'zorblat'" in first
    assert "'theo' lack some of the sounds in 'judge'" in second
    assert transcript.text_of("theo") == "seven"


def test_the_command_with_stored_voices_jsgf_and_added_words(cli, pair, tracks, tmp_path):
    for voice in pair:
        keep(voice)
    with (call := tmp_path / "call.flac").open("wb") as file:
        write_flac(file, [tracks.sum(axis=0)[: 4 * RATE] / 2])
    (grammar := tmp_path / "code.jsgf").write_text("#JSGF V1.0;\npublic <code> = (three | wun | four | two | seven)+;")
    (added := tmp_path / "more.dict").write_text("WUN W AH1 N")
    options = ["--method=compose", "--grammar", grammar, "--pronunciations", added, "--format=json"]
    status, out, _ = cli("transcribe", call, "--voice=jackson", "--voice=theo", *options)
    assert status == 0
    assert {one["speaker"]: one["words"] for one in json.loads(out)} == {
        "jackson": "three wun four",
        "theo": "two seven wun",
    }


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--method=compose"], "--method compose needs --grammar"),
        (["--method=joint", "--grammar={grammar}"], "--method joint needs 2 voices from --voice, not 1"),
        (["--method=compose", "--grammar={grammar}"], "the voice 'pilot' has no words"),
        (["--method=compose", "--grammar={grammar}.gone"], "digits.txt.gone: No such file"),
        (["--method=compose", "--tune=snr=loud"], "--tune snr takes"),
        (["--method=compose", "--tune=gaussians=0"], "--tune gaussians must be from 1 to 8"),
    ],
)
def test_bad_input_gets_one_line(cli, examples, grammar, tmp_path, options, message):
    (sample := tmp_path / "pilot.opus").write_bytes((examples / "host.opus").read_bytes())
    options = [option.format(grammar=grammar) for option in options]
    status, out, error = cli("transcribe", examples / "guest.opus", f"--voice=pilot={sample}", *options)
    assert (status, out, error.count("\n")) == (1, "", 1)
    assert message in error


def test_words_that_cannot_fit_their_clip_are_refused(grammar):
    noise = np.random.default_rng(0).normal(0, 0.1, RATE).astype(np.float32)
    with pytest.raises(talkover.TalkoverError, match="the voice 'pilot': no clip has enough speech"):
        talkover.transcribe(
            noise, [Voice("pilot", (as_clip(noise, "seven " * 50),))], method="compose", grammar=grammar
        )
