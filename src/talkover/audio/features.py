"""The log-mel features that a separator can hand to a recogniser in place of audio."""

from typing import Protocol

from talkover.audio import Samples

FEATURE_HOP = 160


class FrontEnd(Protocol):
    @property
    def name(self) -> str:
        """Differs whenever the features do, since fitted models are cached under it."""

    def log_mel(self, samples: Samples) -> Samples:
        """Natural logarithms of mel powers, shaped (len(samples) // FEATURE_HOP, bands)."""
