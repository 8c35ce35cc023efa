import re
import shutil
import socket
from difflib import SequenceMatcher
from functools import partial
from types import SimpleNamespace

import ctranslate2
import numpy as np
import pytest
import torch
from faster_whisper.feature_extractor import FeatureExtractor

from talkover import Settings, TalkoverError, TalkoverWarning
from talkover.audio import RATE
from talkover.audio.read import read_audio
from talkover.evaluation.word_errors import normalizer
from talkover.progress import silent
from talkover.recognition import Passage, load_recogniser
from talkover.recognition.whisper import _model
from talkover.recognition.whisper_encoding import as_window, encode
from talkover.recognition.whisper_files import whisper_folder
from talkover.recognition.whisper_parts import before_loop, hear_part
from talkover.resume import resuming
from talkover.transcript import joined
from talkover.voices.samples import read_clips


@pytest.fixture
def whisper():
    return load_recogniser(Settings(model="tiny"), silent)


def hear_first(whisper, monkeypatch, text):
    """Plant the result of the next decoding."""
    generate, tokens = whisper._generate, whisper._tokenizer("en").encode(f" {text}")

    def planted(*_, **__):
        monkeypatch.setattr(whisper, "_generate", generate)
        return [SimpleNamespace(sequences_ids=[tokens], scores=[0], no_speech_prob=0)]

    monkeypatch.setattr(whisper, "_generate", planted)


def test_our_features_equal_faster_whispers(whisper, examples):
    samples = np.pad(read_audio(examples / "host.opus")[: 5 * RATE], RATE)
    theirs = FeatureExtractor()(samples, padding=0)
    np.testing.assert_allclose(as_window(whisper.front_end.log_mel(samples))[:, : theirs.shape[1]], theirs, atol=1e-3)


def test_words_are_timed_and_features_can_stand_in_for_samples(whisper, examples):
    speech = np.pad(read_audio(examples / "host.opus")[: 3 * RATE], (2 * RATE, 0))
    from_features = Passage(np.zeros_like(speech), log_mel=whisper.front_end.log_mel(speech))
    words, same = whisper.recognise([Passage(speech), from_features])
    assert joined(words).lower().startswith("good evening")
    assert 2.3 < words[1].end < 3.2
    assert joined(same) == joined(words)
    assert whisper.language == "en"


@pytest.mark.parametrize("skipped", [{0}, {1}, {2}, {3}, {0, 1}, {1, 2}, {2, 3}], ids=str)
def test_sentences_that_whisper_skips_are_heard_again(whisper, corpora, monkeypatch, skipped):
    paths = sorted((corpora / "readers" / "bdl").rglob("*.opus"))[2:6]
    clips = [clip for path in paths for clip in read_clips(path)]
    hear_first(whisper, monkeypatch, " ".join(clip.words for n, clip in enumerate(clips) if n not in skipped))
    (words,) = whisper.recognise([Passage(np.concatenate([clip.samples for clip in clips]))])
    said, heard = (normalizer("english")(text).split() for text in (" ".join(c.words for c in clips), joined(words)))
    assert SequenceMatcher(None, said, heard).ratio() > 0.93, joined(words)


def test_a_window_without_punctuation_gets_it_and_keeps_its_words(whisper, examples, monkeypatch):
    passage = Passage(read_audio(examples / "host.opus")[: 12 * RATE])
    (usual,) = whisper.recognise([passage])
    bare = re.sub(r"[.,?!]", "", joined(usual).lower()).replace("evening", "EVEning").replace("thank", "bank")
    hear_first(whisper, monkeypatch, bare)
    (words,) = whisper.recognise([passage])
    assert re.match(r"Good EVEning.? and bank you for joining us\.", joined(words)), joined(words)
    assert re.sub(r"[.,?!]", "", joined(words)).lower() == bare.lower()


def test_a_loop_is_decoded_again_with_its_sentences(whisper, examples, monkeypatch):
    hear_first(whisper, monkeypatch, "Thank you. " * 40)
    (words,) = whisper.recognise([Passage(read_audio(examples / "host.opus")[: 12 * RATE])])
    assert "joining us." in joined(words)
    assert "unusual job" in joined(words)


def test_each_language_in_a_window_is_decoded_as_itself_and_keeps_its_times(whisper, examples, monkeypatch):
    """The detector is planted: first for the window, then for its two phrases, then for each on its own."""
    english, german = {"en": 0.99, "de": 0.001}, {"en": 0.001, "de": 0.99}
    detected, told, generate = iter([[english], [german, english], [german], [english]]), [], whisper._generate

    def recorded(encoded, tokenizers, prompt, **search):
        told.append(tokenizers[0].language_code)
        return generate(encoded, tokenizers, prompt, **search)

    monkeypatch.setattr(whisper, "_detect", lambda _: next(detected))
    monkeypatch.setattr(whisper, "_generate", recorded)
    phrase = np.pad(read_audio(examples / "host.opus")[: 2 * RATE], (0, 2 * RATE))
    (words,) = whisper.recognise([Passage(np.tile(phrase, 2))])
    assert (told[1], told[-1]) == ("de", "en")
    second = [word for word in words if word.end > 4]
    assert joined(second).lower().startswith("good evening")
    assert 4.3 < second[1].end < 5.2


def test_a_resumed_run_knows_the_language_so_far(examples, monkeypatch):
    passage = Passage(read_audio(examples / "host.opus")[: 2 * RATE])
    for detected in ({"de": 0.99, "en": 0.01}, {"de": 0.3, "en": 0.4}):
        with resuming("one recording"):
            whisper = load_recogniser(Settings(model="tiny"), silent)
            monkeypatch.setattr(whisper, "_detect", lambda encoded, chances=detected: [chances] * len(encoded))
            list(whisper.recognise([passage]))
        assert whisper.language == "de"


def test_a_cached_model_needs_no_network_and_serves_as_a_folder(whisper, monkeypatch, tmp_path):
    monkeypatch.delattr(socket, "socket")
    copy = shutil.copytree(whisper_folder("openai/whisper-tiny", silent), tmp_path / "model")
    assert load_recogniser(Settings(model=str(copy), language="de-AT"), silent).language == "de"


def test_a_gpu_that_whisper_cannot_use_is_passed_over_unless_it_was_asked_for(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    if ctranslate2.get_cuda_device_count():
        pytest.skip("this machine has a GPU")
    _model.cache_clear()
    with pytest.warns(TalkoverWarning, match="runs on the processor"):
        assert load_recogniser(Settings(model="tiny"), silent).model.model.device == "cpu"
    with pytest.raises(TalkoverError, match="--device cuda: Whisper cannot use the GPU"):
        load_recogniser(Settings(model="tiny", device="cuda"), silent)


def test_an_unknown_language_is_named():
    with pytest.raises(TalkoverError, match="--language klingon"):
        load_recogniser(Settings(model="tiny", language="klingon"), silent)


def test_a_part_of_a_window_is_heard_without_the_rest_and_noise_gives_no_words(whisper, examples):
    host = read_audio(examples / "host.opus")
    noise = np.random.default_rng(0).standard_normal(2 * RATE, np.float32) * host.std() / 10
    samples = np.concatenate([host[10 * RATE : 14 * RATE], noise, host[: 3 * RATE], noise, host[14 * RATE : 18 * RATE]])
    hear = partial(
        hear_part, whisper.model, whisper._tokenizer("en"), encode(whisper.model, whisper.front_end.log_mel(samples))
    )
    words = hear(5.7, 9.2)
    assert joined(words).lower().startswith("good evening")
    assert 6.3 < words[1].end < 7.2
    assert words[-1].end <= 9.2
    assert hear(4.3, 5.7) == []


@pytest.mark.parametrize("level", [1, 0.003])
def test_what_follows_an_early_stop_is_kept_however_unsure_or_faint(whisper, examples, monkeypatch, level):
    monkeypatch.setattr("talkover.recognition.skips.WORTH_KEEPING", (1, 1))
    hear_first(whisper, monkeypatch, "Good evening, and thank you for joining us.")
    (words,) = whisper.recognise([Passage(read_audio(examples / "host.opus")[: 12 * RATE] * level)])
    assert "unusual job" in joined(words)


@pytest.mark.parametrize(("tokens", "kept"), [("", ""), ("abab", "abab"), ("xyabababaz", "xyab"), ("aaa", "a")])
def test_a_loop_is_cut_after_its_first_round(tokens, kept):
    assert before_loop(list(tokens.encode())) == list(kept.encode())
