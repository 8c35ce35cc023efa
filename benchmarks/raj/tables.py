"""The paper's tables, in Markdown. A cell that has not been measured is a dot."""

from collections.abc import Iterable, Sequence

from benchmarks.raj.corpus import Reader
from benchmarks.raj.experiment import Experiment, System
from talkover.evaluation.word_errors import WordErrors

RATIOS = (0, -10, -5, 5, 10)  # in the order of measuring
TITLES = ("Man with man", "Man with woman", "Woman with woman")

# By table, then by method and reader, then by that reader's own ratio to the other.
type Cells = dict[str, dict[tuple[str, str], dict[int, WordErrors]]]


def measure_cells(
    experiment: Experiment,
    systems: Sequence[System],
    pairs: Sequence[Sequence[Reader]],
    ratios: Sequence[int],
    run: bool,
) -> Cells:
    cells: Cells = {title: {} for title in TITLES}
    for ratio in ratios:
        for system in systems:
            for title, pair in zip(TITLES, pairs, strict=True):
                errors = experiment.errors(system, pair, ratio, run)
                for n, reader in enumerate(pair):
                    row = cells[title].setdefault((system.method, reader.name), {})
                    if errors:
                        row[-ratio if n else ratio] = errors[n]
    return cells


def markdown(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, ["---"] * len(header), *rows))


def clean_table(experiment: Experiment, readers: Sequence[Reader], run: bool) -> str:
    rows = []
    for title, mllr in (("without MLLR", False), ("with MLLR", True)):
        found = [experiment.errors(System("sphinx", mllr=mllr), [reader], 0, run) for reader in readers]
        each = [errors[0] if errors else None for errors in found]
        rows.append([title, *map(_cell, [*each, _pooled(each)])])
    return markdown(["Clean speech", *(reader.name for reader in readers), "all"], rows)


def mixture_tables(cells: Cells) -> str:
    """Word error with recall in brackets, and then how many of the errors at 0 dB each method cuts."""
    ratios = sorted({ratio for table in cells.values() for row in table.values() for ratio in row})
    tables = [
        markdown(
            [title, "reader", *(f"{ratio} dB" for ratio in ratios)],
            ([*key, *(_cell(row.get(ratio)) for ratio in ratios)] for key, row in table.items()),
        )
        for title, table in cells.items()
    ]

    def at_zero(method: str, titles: Sequence[str]) -> WordErrors | None:
        return _pooled([row.get(0) for title in titles for (own, _), row in cells[title].items() if own == method])

    def cut(method: str, titles: Sequence[str]) -> str:
        before, after = at_zero("none", titles), at_zero(method, titles)
        return f"{1 - after.errors / before.errors:.1%}" if before and after else "·"

    methods = dict.fromkeys(method for method, _ in cells[TITLES[0]] if method != "none")
    rows = ([method, *(cut(method, [title]) for title in TITLES), cut(method, TITLES)] for method in methods)
    return "\n".join([*tables, markdown(["Errors cut at 0 dB", *TITLES, "all"], rows)])


def _pooled(parts: Sequence[WordErrors | None]) -> WordErrors | None:
    return sum(filter(None, parts), WordErrors()) if parts and all(parts) else None


def _cell(errors: WordErrors | None) -> str:
    return f"{100 * (errors.rate or 0):.1f} ({100 * (errors.recall or 0):.0f})" if errors else "·"
