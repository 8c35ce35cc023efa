"""What training and adaptation minimise."""

import torch
import torch.nn.functional as F
from torch import Tensor

from talkover.separation.neural.mixtures import Batch
from talkover.separation.neural.network import Estimate
from talkover.separation.neural.spectra import mel_filters

MEL_WEIGHT = 0.5
MEL_FLOOR = 2e-3  # of the voice's own mean power, so that a quiet voice counts as much as a loud one
ABSENT = 0.02  # of the mixture's mean power
SOLVED = 3e-3  # easy mixtures stop pulling once their error is under this


def mask_error(masks: Tensor, batch: Batch) -> Tensor:
    """For each mixture, the squared error of the masks, weighted by magnitude."""
    weight = batch.power.sqrt()
    return ((masks - batch.ideal).square().mean(1) * weight).sum((1, 2)) / weight.sum((1, 2))


def mel_error(masks: Tensor, batch: Batch) -> Tensor:
    """For each mixture, how far the voices are from clean in the log-mel spectrum that Whisper reads."""
    whole, own = batch.power.mean((1, 2)).view(-1, 1, 1, 1), batch.voice_power.mean((2, 3), keepdim=True)
    filters = mel_filters(masks.shape[-1], 80, masks.device)
    floor = MEL_FLOOR * own.where(own > ABSENT * whole, whole / 2)
    kept, clean = (masks.square() * batch.power[:, None]) @ filters, batch.voice_power @ filters
    return ((kept + floor) / (clean + floor)).log().abs().mean((2, 3)).square().mean(1) / 8


def mixture_losses(estimate: Estimate, batch: Batch, mel_weight: float = MEL_WEIGHT) -> Tensor:
    """One loss a mixture. Logarithms make each count by its gain in decibels."""
    separation = (mask_error(estimate.masks, batch) + SOLVED).log()
    if mel_weight:
        separation = (separation + mel_weight * (mel_error(estimate.masks, batch) + SOLVED).log()) / (1 + mel_weight)
    crowd = torch.stack([batch.crowd >= 1, batch.crowd >= 2], -1).float()
    activity = F.binary_cross_entropy_with_logits(estimate.activity, batch.speaking, reduction="none")
    counting = F.binary_cross_entropy_with_logits(estimate.crowd, crowd, reduction="none")
    return separation + 0.5 * activity.mean((1, 2)) + 0.5 * counting.mean((1, 2))
