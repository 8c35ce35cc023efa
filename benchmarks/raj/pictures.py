"""The pictures of docs/separation-methods.md. They need matplotlib."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from benchmarks.raj.corpus import Reader, trials
from benchmarks.raj.experiment import fit_separator
from benchmarks.raj.tables import Cells
from talkover.audio import RATE
from talkover.separation.maxvq import Floored, MaxVqSeparator
from talkover.separation.softmask import SoftMaskSeparator

SECONDS = 3


def draw_errors(cells: Cells, path: Path) -> None:
    """Each point pools the two readers of a table, each at that ratio to the other."""
    figure = Figure((10, 3.2), layout="constrained")
    panels = figure.subplots(1, len(cells), sharex=True, sharey=True)
    for panel, (title, table) in zip(panels, cells.items(), strict=True):
        for colour, method in enumerate(dict.fromkeys(method for method, _ in table)):
            first, second = (row for (own, _), row in table.items() if own == method)
            if ratios := sorted(first.keys() & second.keys()):
                rates = [100 * ((first[ratio] + second[ratio]).rate or 0) for ratio in ratios]
                panel.plot(ratios, rates, f"C{colour}o-", label=method)
        panel.set(title=title, xlabel="ratio to the other voice, dB", xticks=range(-10, 11, 5))
        panel.grid(alpha=0.3)
    panels[0].set(ylabel="word error, %", ylim=(0, None))
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=5)
    figure.savefig(path, dpi=90)


def draw_masks(pair: Sequence[Reader], path: Path) -> None:
    whole, voices = next(trials(pair)).sources, [reader.voice for reader in pair]
    maxvq, softmask = fit_separator("maxvq", voices), fit_separator("softmask", voices)
    assert isinstance(maxvq, MaxVqSeparator) and isinstance(softmask, SoftMaskSeparator)
    sources, features = whole[:, : SECONDS * RATE], Floored(maxvq.own)
    mixture = sources.sum(axis=0)
    heard, (man, woman) = features(mixture), map(features, sources)
    masks, changes = maxvq.explain(mixture, [0, 1], maxvq.own)
    spectra = {"cmap": "magma", "vmin": heard.min(), "vmax": heard.max()}
    shares = {"cmap": "coolwarm", "vmin": 0, "vmax": 1}
    images = {
        "The man alone": (man, spectra),
        "The mixture": (heard, spectra),
        "The woman alone": (woman, spectra),
        "The man, reconstructed": (heard + changes[0], spectra),
        "Max-VQ mask (red: the man)": (masks[0], shares),
        "The woman, reconstructed": (heard + changes[1], spectra),
        "Who is really the louder": (man > woman, shares),
        "Soft mask, in its finer bands": (softmask.masks(mixture, [0, 1])[0], shares),
    }
    figure = Figure((10, 6), layout="constrained")
    panels = figure.subplots(3, 3).ravel()
    for panel, (title, (image, style)) in zip(panels, images.items(), strict=False):
        extent = (0, SECONDS, 0, image.shape[1])
        panel.imshow(np.transpose(image), origin="lower", aspect="auto", extent=extent, interpolation="none", **style)
        panel.set(title=title, xlabel="seconds", ylabel="band")
    panels[-1].remove()
    figure.savefig(path, dpi=90)
