"""Judge a network on fixed pairs of speakers that it never trains on."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from talkover.audio import RATE, Samples
from talkover.evaluation.sdr import si_sdr
from talkover.separation.neural.chunks import in_chunks
from talkover.separation.neural.network import MaskNetwork
from talkover.separation.neural.spectra import istft, power_of, stft
from training.pool import Speaker
from training.variants import Blind

SECONDS = 6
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
def separated(network: MaskNetwork, pairs: list[Pair], device: torch.device) -> Iterator[Samples]:
    def spectra(samples: Samples) -> Tensor:
        return stft(torch.from_numpy(samples).to(device), network.shape.window)

    for pair in pairs:
        sources, cues = spectra(pair.sources), network.cue(power_of(spectra(pair.samples)))

        def masks(chunks: Tensor, cues: Tensor = cues) -> list[Tensor]:
            power, first = chunks.chunk(2, -1)
            found = network(power, cues.expand(len(chunks), -1, -1)).masks
            if isinstance(network, Blind):  # named by an oracle in each chunk, which no embedding could beat
                swapped = ((found[:, 0] - found[:, 1]) * (2 * first - power)).sum((1, 2)) < 0
                found[swapped] = found[swapped].flip(1)
            return [found.transpose(1, 2)]

        mixture = sources.sum(0)
        (found,) = in_chunks(masks, torch.cat([power_of(mixture), power_of(sources[0])], -1))
        yield istft(found.transpose(0, 1) * mixture, pair.sources.shape[1]).cpu().numpy()


def validate(network: MaskNetwork, pairs: list[Pair], device: torch.device) -> dict[str, float]:
    """Mean SI-SDR in dB, over all pairs and over those of like pitch."""
    streams = separated(network, pairs, device)
    scores = np.array(
        [list(map(si_sdr, found, pair.sources, strict=True)) for found, pair in zip(streams, pairs, strict=True)]
    )
    alike = [pair.alike for pair in pairs]
    return {"si_sdr": round(scores.mean(), 2), "si_sdr_alike": round(scores[alike].mean(), 2)}
