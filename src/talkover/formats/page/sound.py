"""The audio that a page carries."""

import io
from collections.abc import Mapping
from dataclasses import dataclass, field

import av
import numpy as np

from talkover.audio import RATE
from talkover.audio.track import Track

BITS_A_SECOND = 20_000
LEVELS_A_SECOND = 20
LOUDEST = 0.13  # the RMS that fills a lane; tracks are at the standard level


@dataclass(frozen=True)
class Sound:
    mixture: Track
    voices: Mapping[str, Track] = field(default_factory=dict)  # by speaker, where they were separated

    @property
    def seconds(self) -> float:
        return self.mixture.length / RATE

    def levels(self, speaker: str) -> bytes:
        """The outline of a speaker's waveform, a byte for each frame."""
        frame, parts = RATE // LEVELS_A_SECOND, []
        for block in self.voices.get(speaker, self.mixture).blocks():
            rms = np.pad(block, (0, -len(block) % frame)).reshape(-1, frame).std(axis=1)
            parts.append((np.minimum(rms / LOUDEST, 1) ** 0.7 * 255).astype(np.uint8).tobytes())
        return b"".join(parts)

    def encoded(self, speaker: str | None = None) -> bytes:
        """A voice or the mixture as Opus in WebM, in which browsers seek exactly and silence costs little."""
        file = io.BytesIO()
        with av.open(file, "w", format="webm", container_options={"fflags": "+bitexact"}) as container:
            options = {"b": str(BITS_A_SECOND), "frame_duration": "60", "compression_level": "1"}
            stream = container.add_stream("libopus", rate=RATE, layout="mono", options=options)
            assert isinstance(stream, av.AudioStream)
            for block in (self.mixture if speaker is None else self.voices[speaker]).blocks():
                frame = av.AudioFrame.from_ndarray(block.clip(-1, 1)[None], "flt", "mono")
                frame.sample_rate = RATE
                container.mux(stream.encode(frame))
            container.mux(stream.encode(None))
        return file.getvalue()
