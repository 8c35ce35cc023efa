"""Judge a network on fixed pairs of speakers that it never trains on."""

from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from talkover.audio import RATE, Samples
from talkover.evaluation.sdr import si_sdr
from talkover.separation.neural.network import MaskNetwork
from talkover.separation.neural.polisher import Polisher
from talkover.separation.neural.spectra import istft, power_of, stft
from training.pool import Speaker
from training.variants import Blind

SECONDS, AT_ONCE = 6, 16
LIKE_PITCH = 1.25  # as a ratio


class Pair(NamedTuple):
    sources: Samples  # (2, samples), equally loud
    samples: Samples  # other speech of the same two
    alike: bool
    english: bool


def held_out_pairs(pool: dict[Speaker, NDArray[np.int16]], count: int = 96) -> list[Pair]:
    """The first half are readers of English books, whose words a recogniser can check."""
    rng, length = np.random.default_rng(0), SECONDS * RATE
    speakers = [s for s in pool if s.held_out and s.length >= 2 * length]
    readers = [s for s in speakers if s.corpus == "librispeech"]
    pairs = []
    for group in [readers] * (count // 2) + [speakers] * (count // 2):
        two = [group[n] for n in rng.choice(len(group), 2, replace=False)]
        sources = np.stack([pool[s][:length] / pool[s][:length].std() for s in two]).astype(np.float32)
        samples = np.stack([pool[s][-length:] for s in two]).astype(np.float32)
        low, high = sorted(s.pitch_hz for s in two)
        pairs.append(Pair(sources / np.float32(20), samples, high / low < LIKE_PITCH, group is readers))
    return pairs


@torch.no_grad()
def separated(network: MaskNetwork, polisher: Polisher | None, pairs: list[Pair], device: torch.device) -> Samples:
    """(pairs, 2, samples). A pair is a little longer than the chunks of training, and is heard whole."""

    def spectra(samples: list[Samples]) -> Tensor:
        stacked = torch.from_numpy(np.stack(samples)).to(device)
        return stft(stacked.flatten(0, 1), network.shape.window).unflatten(0, (-1, 2))

    sources, samples = spectra([pair.sources for pair in pairs]), spectra([pair.samples for pair in pairs])
    mixture = sources.sum(1)
    masks = network(power_of(mixture), network.cue(power_of(samples))).masks
    if isinstance(network, Blind):  # named by an oracle, which no embedding could beat
        swapped = ((masks[:, 0] - masks[:, 1]) * (power_of(sources[:, 0]) - power_of(sources[:, 1]))).sum((1, 2)) < 0
        masks[swapped] = masks[swapped].flip(1)
    kept = (polisher(mixture, masks) if polisher else masks) * mixture[:, None]
    return istft(kept.flatten(0, 1), SECONDS * RATE).unflatten(0, (-1, 2)).cpu().numpy()


def validate(
    network: MaskNetwork, polisher: Polisher | None, pairs: list[Pair], device: torch.device
) -> dict[str, float]:
    """Mean SI-SDR in dB, over all pairs and over those of like pitch."""
    groups = (pairs[first : first + AT_ONCE] for first in range(0, len(pairs), AT_ONCE))
    streams = np.concatenate([separated(network, polisher, group, device) for group in groups])
    scores = np.array([list(map(si_sdr, found, pair.sources)) for found, pair in zip(streams, pairs, strict=True)])
    alike = [pair.alike for pair in pairs]
    return {"si_sdr": round(scores.mean(), 2), "si_sdr_alike": round(scores[alike].mean(), 2)}
