# ruff: noqa: E402
from itertools import islice

import numpy as np
import pytest

pocketsphinx = pytest.importorskip("pocketsphinx", reason="needs the sphinx extra")

from talkover import transcribe
from talkover.audio import RATE
from talkover.audio.level import at_standard_level
from talkover.audio.read import read_audio
from talkover.errors import TalkoverWarning
from talkover.recognition import Passage
from talkover.recognition.sphinx.acoustic_model import WEIGHT_UNIT, acoustic_model
from talkover.recognition.sphinx.alignment import align, spelled
from talkover.recognition.sphinx.front_end import WINDOW, SphinxFrontEnd, cepstra
from talkover.recognition.sphinx.mllr import Aligned, as_text, estimate_mllr
from talkover.recognition.sphinx.recogniser import Sphinx
from talkover.transcript import joined
from talkover.voices.samples import read_clips
from talkover.voices.voice import Clip, Voice

SENTENCE = "for the twentieth time that evening the two men shook hands"


@pytest.fixture
def sentence(corpora):
    return at_standard_level(read_audio(corpora / "readers/bdl/arctic_a0003.opus"))


def cepstra_of(samples):
    return cepstra(SphinxFrontEnd().log_mel(at_standard_level(samples)))


def test_our_cepstra_are_sphinxs_own(examples, tmp_path):
    whole = (read_audio(examples / "host.opus")[: 3 * RATE] * 30_000).astype(np.int16)
    decoder = pocketsphinx.Decoder(lm=None, mfclogdir=str(tmp_path), loglevel="FATAL")
    decoder.set_align_text("good")
    decoder.start_utt()
    decoder.process_raw(np.pad(whole, (WINDOW // 2, WINDOW)).tobytes(), full_utt=True)
    decoder.end_utt()
    theirs = np.fromfile(next(tmp_path.iterdir()), ">f4")[1:].reshape(-1, 13)
    np.testing.assert_allclose(cepstra(SphinxFrontEnd().log_mel(whole / np.float32(32768))), theirs[:300], atol=1e-3)


def test_features_are_heard_in_place_of_samples(sentence):
    passages = [Passage(sentence), Passage(0 * sentence, log_mel=Sphinx.front_end.log_mel(sentence))]
    from_audio, from_features, brief = Sphinx().recognise([*passages, Passage(sentence[:100])])
    assert joined(from_audio) == joined(from_features) == SENTENCE
    assert from_audio[-1].end == pytest.approx(len(sentence) / RATE, abs=0.4)
    assert brief == []


def test_mllr_recovers_a_planted_transform():
    rng, model = np.random.default_rng(0), acoustic_model()
    phones = rng.integers(2, 42, 12_000)
    senones = 3 * phones + rng.integers(3, size=len(phones))  # each phone's context-free states come first
    planted = np.hstack([np.eye(13) + rng.normal(0, 0.03, (13, 13)), rng.normal(0, 1.5, (13, 1))])
    weights = -WEIGHT_UNIT * model.weights[0][:, senones].T
    which = (weights + rng.gumbel(size=weights.shape)).argmax(axis=1)
    means = model.means[phones, 0, which] @ planted[:, :-1].T + planted[:, -1]
    frames = rng.normal(means, np.sqrt(model.variances[phones, 0, which]))
    (found,) = estimate_mllr(Aligned(frames[None], phones, senones), model)
    assert np.abs(found - planted).mean() < 0.35 * np.abs(np.eye(13, 14) - planted).mean()


def test_sphinx_finds_unseen_speech_likelier_with_our_transform(corpora, tmp_path):
    unseen, *clips = islice(read_clips(corpora / "readers/slt"), 1, 10)
    speech = align((cepstra_of(clip.samples), clip.words) for clip in clips)
    (tmp_path / "mllr").write_text(as_text(estimate_mllr(speech, acoustic_model())))

    def score(**options):
        decoder = pocketsphinx.Decoder(lm=None, bestpath=False, compallsen=True, loglevel="FATAL", **options)
        decoder.set_align_text(" ".join(spelled(unseen.words)))
        decoder.start_utt()
        decoder.process_cep(bytearray(cepstra_of(unseen.samples).tobytes()), full_utt=True)
        decoder.end_utt()
        return decoder.hyp().score

    assert score(mllr=str(tmp_path / "mllr")) > score()


def test_words_align_however_they_are_typed(sentence):
    plain, typed, odd = (
        align([(cepstra_of(sentence), words)])
        for words in (SENTENCE, f"“{SENTENCE.upper()}.”".replace("EVENING", "évening,"), SENTENCE.replace("men", "mzn"))
    )
    np.testing.assert_array_equal(plain.senones, typed.senones)
    assert 0.7 * len(plain.phones) < len(odd.phones) < len(plain.phones)


def test_a_voice_whose_words_do_not_fit_is_heard_unadapted(sentence):
    voice = Voice("Ann", (Clip(sentence[: RATE // 2], " ".join([SENTENCE] * 3)),))
    with pytest.warns(TalkoverWarning, match="not adapted to 'Ann'"):
        assert joined(next(Sphinx().recognise([Passage(sentence, voice)]))) == SENTENCE


def test_another_language_is_refused(cli, examples):
    status, _, error = cli("transcribe", examples / "interview.opus", "--model", "sphinx", "--language", "de")
    assert (status, error) == (1, "talkover: --language de: sphinx takes only en\n")


def test_maxvq_and_sphinx_hear_both_voices_in_overlap(corpora):
    clips = {name: list(islice(read_clips(corpora / "readers" / name), 2, 24)) for name in ("bdl", "slt")}
    man, woman = at_standard_level(clips["bdl"][0].samples), at_standard_level(clips["slt"][1].samples)
    mixture = np.pad(man, (0, len(woman) - RATE)) + np.pad(woman, (len(man) - RATE, 0))
    voices = [Voice(name, tuple(Clip(clip.samples) for clip in own[2:])) for name, own in clips.items()]
    transcript = transcribe(mixture, voices, method="maxvq", model="sphinx", speakers=2)
    assert "twentieth time that evening" in transcript.text_of("bdl")
    assert len(set(spelled(clips["slt"][1].words)) & set(transcript.text_of("slt").split())) >= 3
