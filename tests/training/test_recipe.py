import json
from pathlib import Path

import pytest
import torch
from huggingface_hub import snapshot_download
from safetensors.torch import load_file, save_file
from transformers import WhisperModel

from talkover.evaluation.sdr import si_sdr
from talkover.separation.neural.network import Shape
from talkover.separation.neural.separator import shipped_network
from talkover.weights import read_weights
from training import crowd, polisher, scenes, separator, shards
from training.corpora import librispeech
from training.export import in_8_bits
from training.listener import Listener
from training.pool import read_pool
from training.validation import validate

CPU, WEIGHTS = torch.device("cpu"), "model.safetensors"


@pytest.fixture(scope="module")
def whisper_weights():
    return Path(snapshot_download("openai/whisper-tiny", allow_patterns=["config.json", WEIGHTS])) / WEIGHTS


def test_a_resumed_run_ends_where_an_unbroken_one_does(pool, tmp_path, monkeypatch):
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
    monkeypatch.setattr(crowd, "HELD_OUT_BATCHES", 1)
    crowd.train(pool, tmp_path / "still", crowd.Recipe(steps=1, batch=2, rate=0, device="cpu"))
    crowd.train(pool, tmp_path / "moved", crowd.Recipe(steps=1, batch=2, device="cpu"))
    figures = json.loads((tmp_path / "still" / "curve.jsonl").read_bytes())
    assert figures["wrong"] == pytest.approx(figures["trunk_wrong"], abs=0.02)
    assert load_file(tmp_path / "moved" / "weights.safetensors")["out.weight"].any()


def test_the_polisher_starts_as_no_change_and_then_learns(pool, whisper_weights, tmp_path, monkeypatch):
    pairs = [pair._replace(alike=True) for pair in separator.held_out_pairs(read_pool(pool), 2)]
    monkeypatch.setattr(polisher, "held_out_pairs", lambda _: pairs)
    polisher.train(pool, tmp_path, whisper_weights, polisher.Recipe(steps=1, batch=1, device="cpu"))
    rough = validate(shipped_network(CPU), None, pairs, CPU)["si_sdr"]
    assert json.loads((tmp_path / "curve.jsonl").read_bytes())["si_sdr"] == pytest.approx(rough, abs=0.1)
    assert load_file(tmp_path / "weights.safetensors")["corrections.last.0.weight"].any()


def test_the_listener_hears_as_whisper_does(whisper_weights):
    theirs, log_mel = WhisperModel.from_pretrained(whisper_weights.parent).encoder, torch.rand(1, 80, 3000)
    with torch.no_grad():
        ours = theirs.layer_norm(Listener(whisper_weights, "cpu").states(log_mel)[-1])
        torch.testing.assert_close(ours, theirs(log_mel).last_hidden_state, atol=0.01, rtol=0)


def test_eight_bits_keep_every_row_however_small(tmp_path):
    weights = {"matrix": torch.randn(4, 3, 50) * torch.tensor([0, 1e-4, 1, 100]).view(4, 1, 1), "bias": torch.randn(4)}
    save_file(in_8_bits(weights), tmp_path / "weights")
    back = read_weights(tmp_path / "weights")
    assert back.keys() == weights.keys()
    assert back["bias"].equal(weights["bias"])
    errors, largest = (one.abs().amax((1, 2)) for one in (back["matrix"] - weights["matrix"], weights["matrix"]))
    assert (errors <= largest / 250).all()


def test_shards_keep_to_their_size_and_give_the_pool_back(pool, tmp_path):
    shards.pack(pool, tmp_path / "shards", most_bytes=300_000)
    sizes = [path.stat().st_size for path in (tmp_path / "shards").iterdir()]
    assert len(sizes) > 2
    assert max(sizes) <= 300_000
    shards.unpack(tmp_path / "shards", tmp_path / "pool")
    before, after = read_pool(pool), read_pool(tmp_path / "pool")
    assert list(before) == list(after)
    first = next(iter(before))
    assert si_sdr(after[first], before[first]) > 8
    assert after[first].std() == pytest.approx(before[first].std(), rel=0.1)


def test_trial_speakers_never_reach_the_pool(tmp_path):
    for name in ["dev-clean/84/1/84-1-0.flac", "train/7367/1/7367-1-0.flac", "train/19/1/19-1-0.flac"]:
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).touch()
    assert [reader for reader, _ in librispeech(tmp_path)] == ["19"]
