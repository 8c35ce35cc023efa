import json
import pickle
import zipfile

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file

from talkover.audio.read import read_audio
from talkover.evaluation.sdr import si_sdr
from talkover.separation.neural.network import Shape
from talkover.weights import read_weights
from training import crowd, scenes, separator, shards
from training.corpora import librispeech
from training.export import in_8_bits
from training.pool import Speaker, read_pool, write_pool
from training.teacher import Teacher


@pytest.fixture(scope="module")
def pool(examples, tmp_path_factory):
    speech = [read_audio(examples / f"{name}.opus") for name in ("host", "guest")]
    speakers = [Speaker("librispeech", str(n), len(speech[n % 2]), 100 + n) for n in range(60)]
    speakers = [s for s in speakers if s.held_out][:2] + [s for s in speakers if not s.held_out][:5]
    audio = [(s, speech[int(s.name) % 2] / speech[int(s.name) % 2].std()) for s in speakers]
    noise = np.random.default_rng(0).standard_normal(80_000, np.float32)
    write_pool(folder := tmp_path_factory.mktemp("pool"), [*audio, (Speaker("noise", "hiss", len(noise), 100), noise)])
    return folder


def test_a_resumed_run_ends_where_an_unbroken_one_does(pool, tmp_path, monkeypatch):
    monkeypatch.setattr(scenes, "BANK", 24)
    pairs = separator.held_out_pairs(read_pool(pool), 2)
    monkeypatch.setattr(separator, "held_out_pairs", lambda _: [pair._replace(alike=True) for pair in pairs])
    recipe = separator.Recipe(shape=Shape(width=32, refiner=8, cue=8), steps=4, batch=2, report_every=2, device="cpu")
    separator.train(pool, tmp_path / "whole", recipe)
    draw, calls = scenes.Scenes.draw, iter(range(3))
    with monkeypatch.context() as patch, pytest.raises(StopIteration):
        patch.setattr(scenes.Scenes, "draw", lambda *arguments: (next(calls), draw(*arguments))[1])
        separator.train(pool, tmp_path / "broken", recipe)
    separator.train(pool, tmp_path / "broken", recipe)
    whole, resumed = (load_file(tmp_path / name / "weights.safetensors") for name in ("whole", "broken"))
    torch.testing.assert_close(resumed, whole, atol=0, rtol=0)


def test_the_crowd_network_starts_as_the_trunk_and_then_learns(pool, tmp_path, monkeypatch):
    monkeypatch.setattr(scenes, "BANK", 24)
    monkeypatch.setattr(crowd, "BATCH", 2)
    monkeypatch.setattr(crowd, "HELD_OUT_BATCHES", 1)
    crowd.train(pool, tmp_path / "still", steps=1, rate=0, device="cpu")
    crowd.train(pool, tmp_path / "moved", steps=1, device="cpu")
    figures = json.loads((tmp_path / "still" / "curve.jsonl").read_bytes())
    assert figures["wrong"] == pytest.approx(figures["trunk_wrong"], abs=0.02)
    assert load_file(tmp_path / "moved" / "weights.safetensors")["out.weight"].any()


def test_shards_keep_to_their_size_and_give_the_pool_back(pool, tmp_path):
    shards.pack(pool, tmp_path / "shards", most_bytes=150_000)
    sizes = [path.stat().st_size for path in (tmp_path / "shards").iterdir()]
    assert len(sizes) > 2
    assert max(sizes) <= 150_000
    shards.unpack(tmp_path / "shards", tmp_path / "pool")
    before, after = read_pool(pool), read_pool(tmp_path / "pool")
    assert list(before) == list(after)
    first = next(iter(before))
    assert si_sdr(after[first], before[first]) > 8
    assert after[first].std() == pytest.approx(before[first].std(), rel=0.1)


def test_weights_come_back_from_8_bits_within_half_a_step_of_their_own_row(tmp_path):
    weights = {"matrix": torch.randn(3, 500) * torch.tensor([[1], [1e-3], [0]]), "bias": torch.randn(3)}
    save_file(in_8_bits(weights), tmp_path / "small")
    back = read_weights(tmp_path / "small")
    assert (tmp_path / "small").stat().st_size < 2000
    assert torch.equal(back["bias"], weights["bias"])
    assert ((back["matrix"] - weights["matrix"]).abs() <= weights["matrix"].abs().amax(1, keepdim=True) / 253).all()


def test_trial_speakers_never_reach_the_pool(tmp_path):
    for name in ["dev-clean/84/1/84-1-0.flac", "train/7367/1/7367-1-0.flac", "train/19/1/19-1-0.flac"]:
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).touch()
    assert [reader for reader, _ in librispeech(tmp_path)] == ["19"]


def test_the_teacher_unpickles_no_weights_but_those_it_knows(tmp_path):
    class Planted:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    with zipfile.ZipFile(tmp_path / "other.whl", "w") as wheel:
        wheel.writestr("resemblyzer/pretrained.pt", pickle.dumps(Planted()))
    with pytest.raises(ValueError, match="does not hold the weights"):
        Teacher(tmp_path / "other.whl")
    assert not (tmp_path / "ran").exists()
