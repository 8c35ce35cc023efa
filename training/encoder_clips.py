"""The speaker encoder's lessons: clips of 3 s at three speeds, the teacher's view of each, and ways to disguise one."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from talkover.audio import RATE
from talkover.diarization.encoder import WINDOW, in_bands
from talkover.separation.neural.spectra import power_of, stft
from training.channel import band, colour, faint, moved_formants
from training.sounds import Region, Sounds, needed
from training.teacher import Teacher

SPEEDS = (1.0, 0.89, 1.12)  # each makes a speaker of its own
LENGTH = 3 * RATE
AT_ONCE = 512


class Clips(NamedTuple):
    region: Region
    speed: Tensor
    voice: Tensor  # one number for each speaker and speed
    weight: Tensor

    @classmethod
    def of(cls, sounds: Sounds, speeds: tuple[float, ...]) -> "Clips":
        rows = []
        for n, (speaker, first) in enumerate(zip(sounds.people.speakers, sounds.people.firsts.tolist(), strict=True)):
            length, count = min(needed(LENGTH), speaker.length), max(round(speaker.length / LENGTH), 1)
            weight = (2 if speaker.corpus == "librispeech" else 1) * count**-0.5
            for start in np.linspace(first, first + speaker.length - length, count).astype(int).tolist():
                rows += [(start, length, speed, n * len(speeds) + k, weight) for k, speed in enumerate(speeds)]
        firsts, lengths, *rest = (torch.tensor(column, device=sounds.device) for column in zip(*rows, strict=True))
        return cls(Region(firsts, lengths), *rest)

    def cut(self, sounds: Sounds, chosen: Tensor, length: int, place: Tensor) -> Tensor:
        region = Region(self.region.first[chosen], self.region.length[chosen])
        return sounds.people.cut(region, needed(length), place * (region.length > needed(length)))

    def plain(self, sounds: Sounds, chosen: Tensor) -> Tensor:
        """The samples of some clips, undisguised."""
        cut = self.cut(sounds, chosen, LENGTH, torch.zeros_like(chosen))
        return sounds.played(cut, self.speed[chosen], None, LENGTH)

    def taught(self, sounds: Sounds, teacher: Teacher) -> Tensor:
        groups = torch.arange(len(self.voice), device=sounds.device).split(AT_ONCE)
        return torch.cat([teacher(self.plain(sounds, chosen)) for chosen in groups])

    def disguised(self, sounds: Sounds, chosen: Tensor, length: int) -> Tensor:
        """The mel power of a part of each clip, as it might be on another day."""
        count = len(chosen)
        pitch = sounds.normal(0.04, count).clamp(-0.08, 0.08).exp()
        cut = self.cut(sounds, chosen, length, sounds.uniform(0, 1, count))
        room = sounds.room(sounds.sometimes(0.5, count))
        power = power_of(stft(sounds.played(cut, self.speed[chosen] * pitch, room, length), WINDOW))
        power = _levelled(power * moved_formants(power, 1 / pitch).square())
        power = power + power.roll(1, 0) * faint(sounds, count, 0.15, 9, 25).square()
        for shelf, chance in ((sounds.noise, 0.5), (sounds.music, 0.12)):
            samples = sounds.background(shelf, -(-count // 4), length)
            behind = power_of(stft(samples + sounds.normal(0.03, *samples.shape), WINDOW)).repeat(4, 1, 1)[:count]
            behind = _levelled(behind * colour(sounds, count, power.shape[2], 6)[:, None].square())
            power = power + behind * faint(sounds, count, chance, 8, 35).square()
        return _processed(sounds, in_bands(power * _microphone(sounds, count, power.shape[2])[:, None].square()))


def _levelled(power: Tensor) -> Tensor:
    return power / (power.mean((1, 2), keepdim=True) + 1e-20)


def _microphone(sounds: Sounds, count: int, bins: int) -> Tensor:
    broad, middling, fine = (colour(sounds, count, bins, *kind) for kind in ((3.5, 4), (3, 10), (1.5, 30)))
    curves = torch.where(sounds.sometimes(0.85, count, 1), broad * middling * fine, torch.ones_like(fine))
    return curves * band(sounds, count, bins, telephone=0.12)


def _processed(sounds: Sounds, mel: Tensor) -> Tensor:
    """At times through a compressor or a noise gate, as people who publish speech like to do."""
    count, mel = len(mel), _levelled(mel)
    squeeze = sounds.uniform(-0.2, 0.4, count, 1, 1) * sounds.sometimes(0.4, count, 1, 1)
    mel = mel * (mel.mean(2, keepdim=True) + 0.05) ** -squeeze
    return mel.square() / (mel + mel.mean(1, keepdim=True) * faint(sounds, count, 0.25, 12, 30).square() + 1e-20)
