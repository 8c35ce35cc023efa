"""Maximum-likelihood linear regression (Leggetter and Woodland, 1995): one affine map of all means, for each stream."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from talkover.audio import Samples
from talkover.recognition.sphinx.acoustic_model import WEIGHT_UNIT, AcousticModel

PRIOR_FRAMES = 200  # spread over all Gaussians and lying on their means, so that little speech moves them little
STEPS = 3
LEAST_VARIANCE = 0.1  # some Gaussians of the model are unused, and have none


@dataclass(frozen=True)
class Aligned:
    """Frames, each with the phone and the senone that said it."""

    streams: Samples  # (streams, frames, cepstra)
    phones: NDArray[np.intp]
    senones: NDArray[np.intp]


def estimate_mllr(speech: Aligned, model: AcousticModel) -> NDArray[np.float64]:
    """(streams, cepstra, cepstra + 1): for each stream [A | b], which takes a mean μ to Aμ + b."""
    return np.stack([_transform(speech, model, stream) for stream in range(len(speech.streams))])


def as_text(transforms: NDArray[np.float64]) -> str:
    """The file that pocketsphinx reads: one class, and for each stream its length, A, b and the variances' scales."""
    lines = ["1", str(len(transforms))]
    for transform in transforms:
        rows = [*transform[:, :-1], transform[:, -1], np.ones(len(transform))]
        lines += [str(len(transform)), *(" ".join(f"{number:.7f}" for number in row) for row in rows)]
    return "\n".join(lines) + "\n"


def _transform(speech: Aligned, model: AcousticModel, stream: int) -> NDArray[np.float64]:
    """By EM: share each frame among its senone's Gaussians, then solve a weighted regression for each row."""
    means, variances = model.means[:, stream].astype(np.float64), model.variances[:, stream].astype(np.float64)
    usable = variances.min(axis=2) > LEAST_VARIANCE
    extended = np.concatenate([means, np.ones((*means.shape[:2], 1))], axis=2)
    transform = np.eye(means.shape[2], means.shape[2] + 1)
    for _ in range(STEPS):
        counts = usable * PRIOR_FRAMES / usable.sum()
        sums = counts[..., None] * means
        for phone in np.unique(speech.phones):
            own, moved, spread = speech.phones == phone, extended[phone] @ transform.T, variances[phone]
            frames = speech.streams[stream, own]
            scores = frames @ (moved / spread).T - frames**2 @ (0.5 / spread).T
            scores -= (moved**2 / spread + np.log(spread)).sum(axis=1) / 2
            shares = softmax(scores - WEIGHT_UNIT * model.weights[stream][:, speech.senones[own]].T, axis=1)
            counts[phone] += shares.sum(axis=0)
            sums[phone] += shares.T @ frames
        x, precisions = extended[usable], 1 / variances[usable]
        grams = [(x.T * counts[usable] * row) @ x for row in precisions.T]
        transform = np.linalg.solve(grams, ((sums[usable] * precisions).T @ x)[..., None])[..., 0]
    return transform
