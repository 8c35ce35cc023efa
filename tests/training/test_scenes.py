import pytest
import torch

from talkover.audio import RATE
from training.channel import moved_formants
from training.pool import SCALE, read_pool
from training.scenes import Scenes
from training.sounds import Sounds, needed


@pytest.fixture
def sounds(pool):
    torch.manual_seed(0)
    return Sounds(read_pool(pool), held_out=False, least_seconds=4, device=torch.device("cpu"))


def test_a_tone_is_played_at_each_speed_and_none_folds_back(sounds):
    time = torch.arange(needed(RATE)) / RATE
    tones, speeds = torch.tensor([1000, 1000, 7600]), torch.tensor([0.85, 1.2, 1.2])
    played = sounds.played((2 * torch.pi * tones[:, None] * time).sin(), speeds, None, RATE)
    assert torch.fft.rfft(played[:2]).abs().argmax(1).tolist() == pytest.approx([850, 1200], rel=0.025)
    assert played.square().mean(1).tolist() == pytest.approx([0.5, 0.5, 0], abs=0.01)


def test_a_cut_never_reaches_into_another_speaker(sounds, pool):
    people = sounds.people
    own = torch.tensor(read_pool(pool)[people.speakers[1]]) / SCALE
    (cut,) = people.cut(people.all_of(torch.tensor([1])), len(own) + 200, torch.tensor([0.5]))
    torch.testing.assert_close(cut, torch.nn.functional.pad(own, (100, 100)))


def test_a_formant_moves_by_its_ratio():
    power = (-(((torch.linspace(0, 8000, 401) - 2000) / 500) ** 2)).exp()[None, None] + 0.01
    assert (power * moved_formants(power, torch.tensor([1.1])).square()).argmax() * 20 == pytest.approx(2200, abs=40)


def test_a_voice_is_marked_as_speaking_only_where_it_sounds(sounds):
    batch = Scenes(sounds, 768).draw(8, 3).batch
    sounding = batch.voice_power.sum(-1) > 0
    assert 0.2 < batch.speaking.mean() <= sounding.float().mean() < 0.8
    assert not batch.speaking[~sounding].any()
    assert (batch.crowd >= batch.speaking.sum(1)).all()
