"""Word error of one recording, saved in the ways that people save audio."""

import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import av
import numpy as np
from scipy.signal import butter, sosfilt

import talkover
from talkover.audio import RATE, Samples
from talkover.audio.read import read_audio
from talkover.audio.recording import Audio

# A file's name, its codec, and what else differs from 48 kHz mono.
VARIANTS: dict[str, tuple[str, dict[str, Any]]] = {
    "clean.wav": ("pcm_s16le", {"rate": RATE}),
    "8 kHz.wav": ("pcm_s16le", {"rate": 8000}),
    "96 kHz, 24 bits.wav": ("pcm_s24le", {"rate": 96_000}),
    "8 bits.wav": ("pcm_u8", {}),
    "5.1.flac": ("flac", {"layout": "5.1", "gains": (0.2, 0.2, 1, 0, 0, 0)}),
    "mp3.mp3": ("libmp3lame", {"rate": 44_100}),
    "aac.m4a": ("aac", {}),
    "browser.webm": ("libopus", {"live": "1"}),
    "40 dB low.wav": ("pcm_s16le", {"gains": (0.01,)}),
    "clipped by 12 dB.wav": ("pcm_s16le", {"gains": (4,)}),
    "DC offset.wav": ("pcm_s16le", {"gains": (0.5,), "offset": 0.3}),
}
# Faults of the recording itself, each as what it adds to the speech.
FAULTS: dict[str, Callable[[Samples], Samples]] = {
    "buzz 10 dB down": lambda speech: 0.32 * speech.std() * mains(len(speech)),
    "rumble as loud": lambda speech: speech.std() * rumble(len(speech)),
    "echo 10 dB down": lambda speech: 0.32 * late(speech, 0.35),
}


def main(trial: Path, *, model: str = talkover.Settings.model, adapt: bool = True) -> None:
    """Transcribe a trial from each kind of file and with each fault, with its voices if it has samples of them."""
    samples = read_audio(trial / "mix.flac")
    voices = {path.stem: path for path in trial.glob("voices/*")}

    def report(name: str, audio: Audio) -> None:
        transcript = talkover.transcribe(audio, voices, model=model, adapt=adapt, stored_voices=False)
        print(f"| {name} | {100 * (talkover.score(trial / 'reference.json', transcript).cpwer.rate or 0):.1f} |")

    with tempfile.TemporaryDirectory() as folder:
        for name, (codec, options) in VARIANTS.items():
            save(path := Path(folder, name), samples / np.abs(samples).max(), codec, **options)
            report(name, path)
    for name, added in FAULTS.items():
        report(name, samples + added(samples))


def mains(length: int, hz: float = 60, harmonics: Iterable[int] = range(1, 80)) -> Samples:
    """Hum of unit power, which drifts as the mains do."""
    phase = 2 * np.pi * np.cumsum(hz + 0.04 * np.sin(np.arange(length) / RATE / 3)) / RATE
    samples = sum((np.sin(n * phase + n * n) / n**0.5 for n in harmonics), np.zeros(length))
    return (samples / samples.std()).astype(np.float32)


def rumble(length: int) -> Samples:
    """Noise of unit power under about 40 Hz."""
    samples = sosfilt(butter(6, 40, fs=RATE, output="sos"), np.random.default_rng(0).standard_normal(length))
    return (samples / samples.std()).astype(np.float32)


def late(samples: Samples, seconds: float) -> Samples:
    return np.pad(samples, (round(seconds * RATE), 0))[: len(samples)]


def save(
    path: Path,
    samples: Samples,
    codec: str,
    rate: int = 48_000,
    layout: str = "mono",
    gains: tuple[float, ...] = (1,),
    offset: float = 0,
    **options: str,
) -> None:
    with av.open(path, "w", options=options) as container:
        stream = container.add_stream(codec, rate=rate, layout=layout)
        assert isinstance(stream, av.AudioStream)
        interleaved = np.clip(np.atleast_2d(samples).T * gains + offset, -1, 1).astype(np.float32).reshape(1, -1)
        frame = av.AudioFrame.from_ndarray(interleaved, "flt", layout)
        frame.sample_rate, frame.pts = RATE, 0
        container.mux(stream.encode(frame) + stream.encode(None))
