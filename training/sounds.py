"""A pool's speech, noise and music on the training device, played in batches at any speed and in any room."""

from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from scipy.fft import next_fast_len
from torch import Tensor

from talkover.audio import RATE
from talkover.audio.rooms import simulated_room
from training.pool import SCALE, Speaker

CORPUS_WEIGHTS = {"librispeech": 2.0, "commonvoice": 1.0, "speechocean": 0.5, "an4": 0.5, "noise": 1.0, "music": 1.0}
ROOMS = 1000
FASTEST = 1.25
OVERSAMPLING = 4  # enough for straight lines between samples to err 35 dB under the highest tones
WOBBLE = 0.02  # of the speed, so that no phrase has the same tune twice


class Region(NamedTuple):
    """Stretches of a shelf's audio."""

    first: Tensor
    length: Tensor


class Shelf:
    """Some speakers' audio, end to end."""

    def __init__(self, pool: dict[Speaker, NDArray[np.int16]], speakers: list[Speaker], device: torch.device) -> None:
        self.speakers, self.device = speakers, device
        self.audio = torch.from_numpy(np.concatenate([pool[speaker] for speaker in speakers])).to(device)
        self.lengths = torch.tensor([speaker.length for speaker in speakers], device=device)
        self.firsts = self.lengths.cumsum(0) - self.lengths
        self.log_pitches = torch.tensor([speaker.pitch_hz for speaker in speakers], device=device).log()
        self.weights = torch.tensor([CORPUS_WEIGHTS[s.corpus] * s.seconds**0.7 for s in speakers], device=device)

    def all_of(self, speakers: Tensor) -> Region:
        return Region(self.firsts[speakers], self.lengths[speakers])

    def cut(self, region: Region, length: int, place: Tensor) -> Tensor:
        """`length` samples of each region, with silence where it is shorter. `place` runs from 0 to 1."""
        at = ((region.length - length) * place).long()[:, None] + torch.arange(length, device=self.device)
        inside = (at >= 0) & (at < region.length[:, None])
        return self.audio[(region.first[:, None] + at) * inside] * (inside / SCALE)


class Sounds:
    def __init__(
        self, pool: dict[Speaker, NDArray[np.int16]], held_out: bool, least_seconds: float, device: torch.device
    ) -> None:
        people = [s for s in pool if s.is_person and s.held_out == held_out and s.seconds >= least_seconds]
        self.device, self.people = device, Shelf(pool, people, device)
        self.noise, self.music = (Shelf(pool, [s for s in pool if s.corpus == c], device) for c in ("noise", "music"))
        rng = np.random.default_rng(0)
        rooms = [torch.from_numpy(simulated_room(rng, rng.uniform(0.12, 0.9))) for _ in range(ROOMS)]
        self.rooms = torch.nn.utils.rnn.pad_sequence([torch.ones(1), *rooms], batch_first=True).to(device)

    def uniform(self, low: float, high: float, *shape: int) -> Tensor:
        return torch.empty(shape, device=self.device).uniform_(low, high)

    def normal(self, spread: float, *shape: int) -> Tensor:
        return torch.empty(shape, device=self.device).normal_(0, spread)

    def sometimes(self, chance: float, *shape: int) -> Tensor:
        return torch.rand(shape, device=self.device) < chance

    def drawn(self, weights: Tensor, count: int) -> Tensor:
        """Unlike torch.multinomial, this never waits for the GPU."""
        cumulative = weights.cumsum(0)
        return torch.searchsorted(cumulative, self.uniform(0, 1, count) * cumulative[-1]).clamp_max(len(weights) - 1)

    def room(self, in_one: Tensor) -> Tensor:
        """Room 0 has no echo."""
        return torch.randint(1, len(self.rooms), in_one.shape, device=self.device) * in_one

    def played(self, cut: Tensor, speed: Tensor, room: Tensor | None, length: int) -> Tensor:
        """Through a room, then faster or slower, which moves pitch and formants. `cut` has `needed(length)` samples."""
        count, size = cut.shape
        spectrum = torch.fft.rfft(cut)
        if room is not None:
            spectrum = spectrum * torch.fft.rfft(self.rooms[room], size)
        # A mirror image fills the treble that slowing would leave empty, or that gap would tell voices apart.
        spectrum = torch.cat([spectrum, spectrum[:, :-1].flip(1).conj_physical()], 1)
        spectrum = spectrum * (torch.arange(size + 1, device=self.device) < (size / 2 / speed)[:, None])
        fine = torch.fft.irfft(spectrum, OVERSAMPLING * size) * OVERSAMPLING
        time, pace = torch.arange(length, device=self.device), self.uniform(1, 6, count, 1) / RATE
        at = speed[:, None] * (time + self.uniform(-WOBBLE, WOBBLE, count, 1) / pace * (pace * time).sin())
        grid = F.pad((at * (2 * OVERSAMPLING / (fine.shape[1] - 1)) - 1)[:, None, :, None], (0, 1))
        return F.grid_sample(fine[:, None, None], grid, padding_mode="border", align_corners=True)[:, 0, 0]

    def background(self, shelf: Shelf, count: int, length: int) -> Tensor:
        """There is little noise and music in a pool, so it is played at many speeds."""
        region = shelf.all_of(self.drawn(shelf.weights, count))
        cut = shelf.cut(region, needed(length), self.uniform(0, 1, count))
        return self.played(cut, self.uniform(0.6, FASTEST - 0.05, count), None, length)


def needed(length: int) -> int:
    """How many samples to cut, so that `length` can be played at any speed."""
    return 2 * next_fast_len(int(length * FASTEST / 2), real=True)
