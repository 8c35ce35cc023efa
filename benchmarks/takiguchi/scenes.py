"""A task's trials laid end to end as one recording, and what a decoder makes of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np
from scipy.signal import butter, fftconvolve, sosfilt

from benchmarks.takiguchi.material import Pairing
from talkover.audio import RATE, Samples
from talkover.audio.read import read_audio
from talkover.audio.recording import Recording
from talkover.audio.spans import Span
from talkover.audio.speech import MARGIN
from talkover.audio.track import Track
from talkover.progress import silent
from talkover.recognition import DECODERS
from talkover.settings import Settings
from talkover.transcript import Word

GAP = RATE * 7 // 4
NOISE_DB = 10


@dataclass(frozen=True)
class Scene:
    mixture: Track
    spans: list[Span]  # one for each trial, with the speech detector's margin
    ratios: list[float]  # the dB that k would have to stand for, to match each trial

    @classmethod
    def of(cls, pairing: Pairing, snr: float | None, setting: str = "plain", corpora: Path = Path()) -> Scene:
        """Both start together, and the target is `snr` dB above in mean power. With None it is alone."""
        sources: list[list[Samples]] = [[np.zeros(GAP, np.float32)], [np.zeros(GAP, np.float32)]]
        spans, ratios, start = [], [], GAP
        for target, other in pairing.trials:
            gain = 0 if snr is None else target.samples.std() / other.samples.std() * 10 ** (-snr / 20)
            length = max(len(target.samples), len(other.samples) * bool(gain))
            for source, samples in zip(sources, (target.samples, other.samples[:length] * gain), strict=True):
                source.append(np.pad(samples, (0, length + GAP - len(samples))))
            spans.append(Span(start - MARGIN, start + length + MARGIN))
            ratios.append(20 * np.log10(other.to_standard / target.to_standard / (gain or 1e-9)))
            start += length + GAP
        power = float(np.mean([target.samples.var() for target, _ in pairing.trials]))
        mixed = _placed([np.concatenate(source) for source in sources], power, setting, corpora)
        return cls(Recording.open(mixed).mono, spans, ratios)

    @classmethod
    def over_chatter(cls, pairing: Pairing) -> Scene:
        """The target's words, a second apart, while the interferer reads on without a break and as loudly."""
        chatter = np.concatenate([one.samples * one.to_standard for one in pairing.chatter])
        mixed, spans, start = chatter.copy(), [], RATE
        for target, _ in pairing.trials:
            if (end := start + len(target.samples)) > len(mixed):
                break
            mixed[start:end] += target.samples * chatter.std() / target.samples.std()
            spans.append(Span(start, end))
            start = end + RATE
        return cls(Recording.open(mixed[:start]).mono, spans, [])

    def by_trial(self, words: Sequence[Word]) -> list[list[str]]:
        """Every word counts against the nearest trial."""
        starts = [(span.start - GAP // 3) / RATE for span in self.spans[1:]]
        heard: list[list[str]] = [[] for _ in self.spans]
        for word in words:
            heard[np.searchsorted(starts, word.start)].append(word.text)
        return heard


def decoder_for(pairing: Pairing, method: str, tune: Sequence[str], voices: int = 2) -> Any:
    settings = Settings(method=method, grammar=pairing.grammar, pronunciations=pairing.pronunciations, tune=list(tune))
    return resolve_name(DECODERS[method])(pairing.voices[:voices], settings, silent)


def _placed(sources: list[Samples], power: float, setting: str, corpora: Path) -> Samples:
    mixed = sources[0] + sources[1]
    if setting == "rain":
        noise = np.resize(read_audio(corpora / "noise" / "rain.opus"), len(mixed))
        return mixed + noise * np.sqrt(power / noise.var()) * 10 ** (-NOISE_DB / 20)
    if setting == "telephone":
        return sosfilt(butter(4, (300, 3400), "bandpass", fs=RATE, output="sos"), mixed)
    if setting == "booth":
        responses = (read_audio(corpora / "rooms" / "booth" / f"booth_0_0_{n}.flac") for n in (1, 2))
        cut = (one[max(np.abs(one).argmax() - 16, 0) :] / np.linalg.norm(one) for one in responses)
        return np.sum([fftconvolve(source, one)[: len(mixed)] for source, one in zip(sources, cut, strict=True)], 0)
    return mixed
