"""Non-negative matrix factorisation under the KL divergence (Raj, Singh and Smaragdis, Eqs. 1 to 3).

Frames are rows here, so the paper's V ≈ W·H reads spectra ≈ activations @ bases.
"""

import numpy as np
from scipy.special import kl_div

from talkover.audio import Samples

TINY = np.float32(1e-12)  # products of two stay clear of denormal numbers, which are very slow
CHUNK = 256  # frames whose quotients stay in the processor's cache


def factorise(
    spectra: Samples, count: int, steps: int, sparsity: float = 0.0, seed: int = 0
) -> tuple[Samples, Samples]:
    """Activations (frames, count) and bases (count, bins) of unit length, by Eqs. 2 and 3 in turn.

    `sparsity` is the price of a unit of activation.
    """
    rng = np.random.default_rng(seed)
    totals = spectra.sum(axis=1, dtype=np.float64) + TINY
    # Real frames, blurred so that no bin starts at zero, are far nearer the end than noise is.
    bases = _unit(spectra[rng.choice(len(spectra), count, p=totals / totals.sum())] + TINY)
    bases = _unit(bases + rng.random(bases.shape, np.float32) * bases.mean(axis=0))
    activations = _even_start(spectra, bases)
    for _ in range(steps):
        rising, gains = np.zeros_like(bases), _gains(bases, sparsity)
        for start in range(0, len(spectra), CHUNK):
            part, own = spectra[start : start + CHUNK], activations[start : start + CHUNK]
            _update(own, part, bases, gains)
            rising += own.T @ _quotient(part, own, bases)
        falling = activations.sum(axis=0)[:, None]
        if sparsity:  # the gradient along the unit sphere, or the bases would grow to dodge the price
            rising, falling = (
                rising + bases * (falling * bases).sum(axis=1, keepdims=True),
                falling + bases * (rising * bases).sum(axis=1, keepdims=True),
            )
        grown = np.maximum(bases * rising / falling, TINY)
        bases = _unit(grown)
        activations *= np.linalg.norm(grown, axis=1)
    return activations, bases


def activate(spectra: Samples, bases: Samples, steps: int, sparsity: float = 0.0) -> Samples:
    """Eq. 2 alone: the activations of fixed bases."""
    activations, gains = _even_start(spectra, bases), _gains(bases, sparsity)
    for start in range(0, len(spectra), CHUNK):
        for _ in range(steps):
            _update(activations[start : start + CHUNK], spectra[start : start + CHUNK], bases, gains)
    return activations


def divergence(spectra: Samples, approximation: Samples) -> float:
    return float(kl_div(spectra, approximation).sum(dtype=np.float64))


def _unit(bases: Samples) -> Samples:
    return bases / np.linalg.norm(bases, axis=1, keepdims=True)


def _even_start(spectra: Samples, bases: Samples) -> Samples:
    return np.repeat(spectra.sum(axis=1, keepdims=True) / bases.sum() + TINY, len(bases), axis=1)


def _gains(bases: Samples, sparsity: float) -> Samples:
    """The part of Eq. 2 that is the same for all frames."""
    return np.ascontiguousarray(bases.T / (bases.sum(axis=1) + sparsity))


def _quotient(spectra: Samples, activations: Samples, bases: Samples) -> Samples:
    approximation = activations @ bases
    return np.divide(spectra, approximation, out=approximation)


def _update(activations: Samples, spectra: Samples, bases: Samples, gains: Samples) -> None:
    activations *= _quotient(spectra, activations, bases) @ gains
    np.maximum(activations, TINY, out=activations)
