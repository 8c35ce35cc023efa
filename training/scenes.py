"""Training mixtures, made on the fly. Shapes never vary and nothing waits for a result, so a GPU can record a draw."""

from typing import NamedTuple

import torch
from torch import Tensor

from talkover.separation.neural.chunks import CHUNK
from talkover.separation.neural.mixtures import WIDEST_DB, Batch, Take
from talkover.separation.neural.spectra import HOP, power_of, stft
from training.channel import band, colour, faint, gain_of, moved_formants
from training.sounds import Region, Sounds, needed

CUE_FRAMES = 96
LENGTH = (CHUNK - 1) * HOP
FEWEST_VOICES = 8
# By the number of voices that the network is told of: how often each speaks throughout, and how often not at all.
PRESENCE = {2: (0.7, 0.1), 3: (0.45, 0.3), 5: (0.17, 0.63)}


class Voices(NamedTuple):
    takes: Take
    cue_power: Tensor  # other speech of each voice: (voices, CUE_FRAMES, bins)
    speaker: Tensor
    log_pitch: Tensor
    in_room: Tensor


class Scene(NamedTuple):
    batch: Batch
    cue_power: Tensor  # (batch, voices, CUE_FRAMES, bins)
    mixture: Tensor  # (batch, frames, bins), complex
    sources: Tensor  # (batch, voices, frames, bins), complex


class Scenes:
    def __init__(self, sounds: Sounds, window: int) -> None:
        self.sounds, self.window, self.bins = sounds, window, window // 2 + 1

    def draw(self, size: int, voices: int, presence: tuple[float, float] | None = None) -> Scene:
        """`presence` is how often a voice speaks throughout, and how often not at all."""
        sounds, slots = self.sounds, voices + 1  # the last is a stranger, whom no mask should keep
        bank = self._voices(max(size, FEWEST_VOICES))  # making a voice costs more than mixing it, so each is reused
        cast, line = self._cast(bank, size, slots), band(sounds, size, self.bins)[:, None]
        when = self._presence(size, slots, *(presence or PRESENCE[voices]))
        when[:, -1] &= sounds.sometimes(0.04, size, 1)
        colours = line * colour(sounds, size * slots, self.bins, 2.5).view(size, slots, -1)
        gains = (colours * self._levels(size, slots)[..., None])[:, :, None] * when[..., None]
        parts, speaking = bank.takes.spectrum[cast] * gains, bank.takes.speaking[cast] * when
        noise = self._background(size, music=False) * (line * faint(sounds, size, 0.45, 8, 35))
        music = self._background(size, music=True) * (line * faint(sounds, size, 0.2, 2, 24))
        mixture, sources = parts.sum(1) + noise + music, parts[:, :-1].contiguous()
        cue_power = self._cues(bank.cue_power[cast[:, :-1]], colours[:, :-1], power_of(noise[:, :CUE_FRAMES]))
        return Scene(Batch.of(sources, mixture, speaking[:, :-1], speaking.sum(1)), cue_power, mixture, sources)

    def _voices(self, count: int) -> Voices:
        sounds, people = self.sounds, self.sounds.people
        speaker = sounds.drawn(people.weights, count)
        first, length = people.all_of(speaker)
        most, sample_first = (length * sounds.uniform(0.5, 0.7, count)).long(), sounds.sometimes(0.5, count)
        heard = Region(first + (length - most) * sample_first, most)
        enrolled = Region(first + most * ~sample_first, length - most)
        speed, in_room = sounds.uniform(-0.16, 0.14, count).exp(), sounds.sometimes(0.38, count)
        room, throat = sounds.room(in_room), (sounds.normal(0.05, count) * sounds.sometimes(0.5, count)).exp()
        cut = people.cut(heard, needed(LENGTH), sounds.uniform(0, 1, count))
        spectrum = stft(sounds.played(cut, speed, room, LENGTH), self.window).contiguous()
        takes = Take.of(spectrum * moved_formants(power_of(spectrum), throat))
        # People enrol on another day: a little higher or lower, often elsewhere.
        cue_speed, cue_room = speed * sounds.normal(0.015, count).exp(), room * sounds.sometimes(0.65, count)
        cue_power = self._sample(enrolled, cue_speed, cue_room)
        cue_power = cue_power * moved_formants(cue_power, throat).square()
        cue_power = cue_power / (cue_power.mean((1, 2), keepdim=True) + 1e-9)
        return Voices(takes, cue_power, speaker, people.log_pitches[speaker] + speed.log(), in_room)

    def _sample(self, region: Region, speed: Tensor, room: Tensor) -> Tensor:
        """The power of frames spread evenly over what is played of each region."""
        sounds, size = self.sounds, needed(LENGTH)
        cut = sounds.people.cut(region, size, sounds.uniform(0, 1, len(speed)) * (region.length > size))
        power = power_of(stft(sounds.played(cut, speed, room, LENGTH), self.window, 2 * HOP))
        filled = (region.length / speed / (2 * HOP)).clamp_max(power.shape[1] - 1)
        frames = (filled[:, None] * torch.linspace(0, 1, CUE_FRAMES, device=sounds.device)).long()
        return power.gather(1, frames[..., None].expand(-1, -1, self.bins))

    def _cast(self, bank: Voices, size: int, slots: int) -> Tensor:
        """(size, slots) voices: different speakers, mostly all in a room or all dry, and often of like pitch."""
        cast = [torch.arange(size, device=self.sounds.device)]
        unlike = (bank.log_pitch[:size, None] - bank.log_pitch).abs() * self.sounds.sometimes(0.5, size, 1)
        cost = 3 * unlike + 0.8 * (bank.in_room[:size, None] != bank.in_room)
        while len(cast) < slots:
            cost = cost + 100 * (bank.speaker[cast[-1], None] == bank.speaker)
            cast.append((cost + torch.rand_like(cost)).argmin(1))
        return torch.stack(cast, 1)

    def _presence(self, size: int, slots: int, whole: float, absent: float) -> Tensor:
        """The frames of each voice: all, none, or a stretch."""
        draw, frames = self.sounds.uniform(0, 1, size, slots, 1), torch.arange(CHUNK, device=self.sounds.device)
        start = self.sounds.uniform(-CHUNK / 2, CHUNK - 16, size, slots, 1).clamp_min(0)
        stretch = (frames >= start) & (frames < start + self.sounds.uniform(20, CHUNK * 0.8, size, slots, 1))
        return (draw < whole) | (stretch & (draw > whole + absent))

    def _levels(self, size: int, slots: int) -> Tensor:
        """Every lead of the first voice over the second is as likely as any other."""
        db = self.sounds.uniform(-WIDEST_DB / 2, WIDEST_DB / 2, size, slots)
        db[:, 1] = -db[:, 0]
        return gain_of(db)

    def _background(self, size: int, music: bool) -> Tensor:
        """Spectra with a mean power of one. Most mixtures leave theirs out, so a few serve for all."""
        sounds, count = self.sounds, -(-size // 4)
        samples = sounds.background(sounds.music if music else sounds.noise, count, LENGTH)
        gains = colour(sounds, count, self.bins, 5)
        if not music:
            samples = samples * sounds.sometimes(0.7, count, 1) + sounds.normal(1e-3, count, LENGTH)
            gains = gains * torch.linspace(0.02, 1, self.bins, device=sounds.device) ** -sounds.uniform(0, 1, count, 1)
        return Take.of(stft(samples, self.window) * gains[:, None]).spectrum.repeat(4, 1, 1)[:size]

    def _cues(self, power: Tensor, colours: Tensor, noise_power: Tensor) -> Tensor:
        size, voices = power.shape[:2]
        elsewhere = colour(self.sounds, size * voices, self.bins, 3).view_as(colours)
        colours = torch.where(self.sounds.sometimes(0.5, size, voices, 1), colours * elsewhere, colours)
        return power * colours[:, :, None].square() + noise_power[:, None] * self.sounds.sometimes(0.6, size, 1, 1, 1)
