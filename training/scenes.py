"""Training mixtures, made on the fly from a bank of voices that is renewed as it is used."""

from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from talkover.audio import RATE, Samples
from talkover.audio.rooms import simulated_room
from talkover.separation.neural.chunks import CHUNK
from talkover.separation.neural.mixtures import Batch, Mixer, Take, random_colour, random_levels, random_presence
from talkover.separation.neural.spectra import power_of, stft
from training.channel import random_band, replayed, through_codec
from training.music import synthetic_music
from training.pool import Speaker

CUE_FRAMES = 48
TAKE_SECONDS, CUE_SECONDS = 6, 4
BANK = 384
REUSE = 6  # mixtures a voice appears in, on average; making a voice costs more than mixing it
CORPUS_WEIGHTS = {"librispeech": 3.0, "commonvoice": 1.0, "speechocean": 0.5, "an4": 0.5}


class BankedVoice(NamedTuple):
    take: Take
    cue_power: Tensor  # other speech of the voice: (frames, bins)
    speaker: int
    log_pitch: float
    in_room: bool


class Sounds:
    """Draws speakers and noises from a pool."""

    def __init__(self, pool: dict[Speaker, NDArray[np.int16]], held_out: bool, least_seconds: float) -> None:
        self.speakers = [s for s in pool if s.is_person and s.held_out == held_out]
        self.speakers = [s for s in self.speakers if s.seconds >= least_seconds]
        self.audio = [pool[speaker] for speaker in self.speakers]
        self.noises = [audio for speaker, audio in pool.items() if speaker.corpus == "noise"]
        self.music = [audio for speaker, audio in pool.items() if speaker.corpus == "music"]
        weights = np.array([CORPUS_WEIGHTS[s.corpus] * s.seconds**0.6 for s in self.speakers])
        self.cumulative = np.cumsum(weights) / weights.sum()

    def speaker(self, rng: np.random.Generator) -> int:
        return int(np.searchsorted(self.cumulative, rng.random()))

    def noise(self, rng: np.random.Generator, length: int) -> Samples:
        if rng.random() < 0.3:
            return rng.standard_normal(length, np.float32)
        return crop(rng, self.noises[rng.integers(len(self.noises))], length) + rng.standard_normal(length, np.float32)

    def tune(self, rng: np.random.Generator, length: int) -> Samples:
        """There is little real music in a pool, so it is played at many speeds, and half is synthetic."""
        if not self.music or rng.random() < 0.5:
            return synthetic_music(rng, length)
        speed = 2 ** rng.uniform(-0.7, 0.7)
        return replayed(crop(rng, self.music[rng.integers(len(self.music))], int(length * speed)), speed, None)


def crop(rng: np.random.Generator, audio: NDArray[np.int16], length: int) -> Samples:
    start = rng.integers(max(len(audio) - length, 0) + 1)
    return audio[start : start + length].astype(np.float32)


class Scenes:
    def __init__(self, sounds: Sounds, window: int, seed: int) -> None:
        self.sounds, self.window, self.bins = sounds, window, window // 2 + 1
        self.rng = np.random.default_rng(seed)
        self.bank = [self._new_voice() for _ in range(BANK)]
        self.noises = [self._new_noise() for _ in range(BANK // 8)]
        self.tunes = [self._new_tune() for _ in range(BANK // 8)]

    def _spectrum(self, samples: Samples) -> Tensor:
        return stft(torch.from_numpy(samples), self.window).contiguous()

    def _new_noise(self) -> Take:
        tilt = torch.linspace(0.02, 1, self.bins) ** -self.rng.uniform(0, 1)
        return self._nobody(self._spectrum(self.sounds.noise(self.rng, 4 * RATE)) * tilt)

    def _new_tune(self) -> Take:
        return self._nobody(self._spectrum(self.sounds.tune(self.rng, 4 * RATE)))

    def _nobody(self, spectrum: Tensor) -> Take:
        spectrum = spectrum * random_colour(self.rng, self.bins, 5)
        return Take(Take.of(spectrum).spectrum, torch.zeros(len(spectrum)))

    def _new_voice(self) -> BankedVoice:
        rng, speaker = self.rng, self.sounds.speaker(self.rng)
        audio = self.sounds.audio[speaker]
        cut = int(len(audio) * rng.uniform(0.5, 0.65))
        heard, enrolled = (audio[:cut], audio[cut:]) if rng.random() < 0.5 else (audio[-cut:], audio[:-cut])
        speed = float(np.exp(rng.uniform(-0.14, 0.12)))
        room = simulated_room(rng, rng.uniform(0.12, 0.9)) if rng.random() < 0.42 else None
        speech = replayed(crop(rng, heard, TAKE_SECONDS * RATE), speed, room)
        if rng.random() < 0.04:
            speech = through_codec(rng, speech)
        # People enrol on another day: a little higher or lower, often elsewhere.
        cue_speed, cue_room = speed * np.exp(rng.normal(0, 0.012)), room if rng.random() < 0.65 else None
        cue_power = power_of(self._spectrum(replayed(crop(rng, enrolled, CUE_SECONDS * RATE), cue_speed, cue_room)))
        pitch = np.log(self.sounds.speakers[speaker].pitch_hz * speed)
        take = Take.of(self._spectrum(speech))
        return BankedVoice(take, cue_power / (cue_power.mean() + 1e-9), speaker, pitch, room is not None)

    def _cast(self, count: int) -> list[BankedVoice]:
        """Different speakers, mostly all in a room or all dry, and often of like pitch."""
        cast = [self.bank[self.rng.integers(BANK)]]
        while len(cast) < count:
            drawn = [self.bank[n] for n in self.rng.integers(BANK, size=12)]
            free = [voice for voice in drawn if all(voice.speaker != other.speaker for other in cast)]
            free = [voice for voice in free if voice.in_room == cast[0].in_room] or free
            choices = free[: 4 if self.rng.random() < 0.7 else 1]
            cast += sorted(choices, key=lambda voice: abs(voice.log_pitch - cast[0].log_pitch))[:1]
        return cast

    def _cue(self, voice: BankedVoice, gain: Tensor, noise: Tensor | None) -> Tensor:
        frames = voice.cue_power[self.rng.integers(len(voice.cue_power), size=CUE_FRAMES)]
        if self.rng.random() < 0.5:
            gain = gain * random_colour(self.rng, self.bins, 2.5)
        frames = frames * gain.square()
        return frames if noise is None or self.rng.random() < 0.4 else frames + noise

    def draw(self, size: int, voices: int, presence: tuple[float, float] | None = None) -> tuple[Batch, Tensor]:
        """A batch, and frames of other speech of each voice: (size, voices, CUE_FRAMES, bins).

        `presence` is how often a voice speaks throughout, and how often not at all.
        """
        rng = self.rng
        for n in rng.integers(BANK, size=size * voices // REUSE):
            self.bank[n] = self._new_voice()
        if rng.random() < 0.4:
            self.noises[rng.integers(len(self.noises))] = self._new_noise()
            self.tunes[rng.integers(len(self.tunes))] = self._new_tune()
        mixer, cues = Mixer(size, voices, CHUNK, self.bins), []
        for row in range(size):
            band, noise_power = random_band(rng, self.bins), None
            if rng.random() < 0.4:
                noise, gain = self.noises[rng.integers(len(self.noises))], band * 10 ** (-rng.uniform(8, 35) / 20)
                mixer.add(rng, row, None, noise, slice(0, CHUNK), gain)
                noise_power = power_of(noise.spectrum[:CUE_FRAMES]) * gain.square()
            if rng.random() < 0.3:
                tune, gain = self.tunes[rng.integers(len(self.tunes))], band * 10 ** (-rng.uniform(2, 24) / 20)
                mixer.add(rng, row, None, tune, slice(0, CHUNK), gain)
            stranger = rng.random() < (0.5 if voices == 1 else 0.04)
            whole, absent = presence or ((0.45, 0.3) if voices == 3 else (0.76, 0.08))
            levels = random_levels(rng, voices + stranger)
            for slot, voice in enumerate(self._cast(voices + stranger)):
                colour = band * random_colour(rng, self.bins, 2)
                when = random_presence(rng, CHUNK, whole, absent)
                mixer.add(rng, row, slot if slot < voices else None, voice.take, when, colour * levels[slot])
                if slot < voices:
                    cues.append(self._cue(voice, colour, noise_power))
        return mixer.batch(), torch.stack(cues).unflatten(0, (size, voices))
