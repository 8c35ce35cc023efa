import numpy as np
import pytest
import torch
import torch.nn.functional as F
from hypothesis import given
from hypothesis import strategies as st

from talkover import Settings
from talkover.audio import RATE
from talkover.audio.level import at_standard_level
from talkover.audio.read import audio_files, read_audio
from talkover.audio.spans import Span
from talkover.audio.track import Track
from talkover.diarization.turns import Turns
from talkover.evaluation.sdr import si_sdr
from talkover.progress import silent
from talkover.separation.neural.chunks import in_chunks
from talkover.separation.neural.layers import HEADS, Convolution, Recall, normed
from talkover.separation.neural.loss import mel_error
from talkover.separation.neural.mixtures import Batch
from talkover.separation.neural.separator import Tuning, fit, lesson_for
from talkover.separation.neural.spectra import istft, stft
from talkover.streams import Scene, split
from talkover.voices.voice import Clip, Voice
from talkover.weights import path_of


@given(st.integers(1, 5000))
def test_the_stft_round_trip_is_exact(length):
    samples = torch.randn(length, generator=torch.Generator().manual_seed(length))
    torch.testing.assert_close(istft(stft(samples, 768), length), samples, atol=1e-4, rtol=0)


@given(st.integers(1, 3000))
def test_chunks_put_every_frame_back_in_its_place(frames):
    numbers = torch.arange(2.0 * frames).view(frames, 2)
    torch.testing.assert_close(in_chunks(lambda chunks: [chunks], numbers)[0], numbers)


@pytest.mark.parametrize("reach", [1, 4, 20])
def test_our_convolution_equals_pytorchs_forwards_and_backwards(reach):
    layer, x = Convolution(3, 5, reach), torch.randn(2, 11, 3, requires_grad=True)
    kernel = layer.weight.view(5, 3, 3).mT
    ours, theirs = layer(x), torch.conv1d(x.mT, kernel, layer.bias, padding=reach, dilation=reach).mT
    torch.testing.assert_close(ours, theirs)
    torch.testing.assert_close(*(torch.autograd.grad(y.square().sum(), x)[0] for y in (ours, theirs)))


def test_our_attention_equals_pytorchs():
    layer, x = Recall(16), torch.randn(2, 11, 16)
    torch.nn.init.normal_(layer.out.weight)
    query, key, value = (
        part.unflatten(-1, (HEADS, -1)).transpose(1, 2) for part in layer.parts(normed(x)).chunk(3, -1)
    )
    found = F.scaled_dot_product_attention(1.5 * normed(query), normed(key), value)
    torch.testing.assert_close(layer(x), x + layer.out(found.transpose(1, 2).flatten(2)))


def test_solo_speech_is_untouched_and_the_shares_add_up():
    class Unequal:
        def separate(self, mixture, present):
            return np.outer([0.25, 0.75], mixture)

    mixture = np.random.default_rng(0).normal(0, 0.1, 6 * RATE).astype(np.float32)
    turns = Turns(([Span(0, 4 * RATE)], [Span(2 * RATE, 6 * RATE)]))
    first, second = (track.read() for track in split(Scene(Track.of(mixture), turns, Unequal()), silent))
    np.testing.assert_array_equal(first[:RATE], mixture[:RATE])
    assert not second[:RATE].any()
    np.testing.assert_allclose(first[3 * RATE :][:99], mixture[3 * RATE :][:99] / 4, atol=1e-7)
    np.testing.assert_allclose(first + second, mixture, atol=1e-6)


def test_the_shipped_network_separates_real_voices_and_adapting_helps_once(corpora):
    speech = [
        at_standard_level(
            np.concatenate([read_audio(path) for path in sorted((corpora / "readers" / name).rglob("*.opus"))[part]])
        )
        for name, part in [("bdl", slice(0, 14)), ("kathleen", slice(20, 34))]
    ]
    sources = [samples[: 8 * RATE] for samples in speech]
    voices = [Voice(str(n), (Clip(samples[8 * RATE :]),)) for n, samples in enumerate(speech)]
    stages = []

    def ratio(**settings):
        separator = fit(voices, Settings(**settings), lambda stage, *_: stages.append(stage))
        return np.mean(list(map(si_sdr, separator.separate(sum(sources), [0, 1]), sources, strict=True)))

    shipped, adapted = ratio(adapt=False), ratio(tune=["steps=25"])
    assert 5 < shipped < adapted
    stages.clear()
    assert ratio(tune=["steps=25"]) == adapted
    assert not stages


def test_among_many_voices_each_is_found_in_its_own_turn(corpora):
    readers = sorted(path for path in (corpora / "readers").iterdir() if path.is_dir())[:4]
    speech = [at_standard_level(np.concatenate(list(map(read_audio, audio_files(one)[:8])))) for one in readers]
    voices = [Voice(str(n), (Clip(samples[6 * RATE :]),)) for n, samples in enumerate(speech)]
    turns = np.concatenate([samples[: 6 * RATE] for samples in speech])
    chances = fit(voices, Settings(adapt=False), silent).activity(turns)
    assert [part.mean(axis=0).argmax() for part in np.array_split(chances, 4)] == [0, 1, 2, 3]


def test_a_fast_processor_lengthens_only_the_lesson_on_long_enrolled_samples():
    def steps(seconds, found, asked=None):
        voices = [Voice(name, (), found=found) for name in "ab"]
        return [lesson_for([seconds] * 2, voices, Tuning(asked), fast).steps for fast in (False, True)]

    assert steps(300, found=False) == [90, 180]
    assert steps(300, found=True) == [90, 90]
    assert steps(10, found=False) == [40, 40]
    assert steps(300, found=False, asked=7) == [7, 7]


def test_losing_a_quiet_voice_costs_as_much_as_losing_a_loud_one():
    voice_power = torch.zeros(1, 2, 20, 385)
    voice_power[0, 0, :10], voice_power[0, 1, 10:] = 1, 0.1
    ideal = (voice_power > 0).float()
    batch = Batch(voice_power.sum(1), ideal, voice_power, None, None)
    loud, quiet = (mel_error(ideal * kept[:, None, None], batch) for kept in 1 - torch.eye(2))
    assert mel_error(ideal, batch) == 0 < loud
    torch.testing.assert_close(quiet, loud)


def test_the_weights_stay_within_ten_megabytes():
    assert sum(path.stat().st_size for path in path_of("separator").parent.glob("*.safetensors")) <= 10_000_000
