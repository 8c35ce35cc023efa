from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from cyclopts import App, Parameter

from benchmarks.raj import speed as timing
from benchmarks.raj.corpus import Reader, read_readers
from benchmarks.raj.experiment import Experiment, System, errors_of
from benchmarks.raj.results import Results
from benchmarks.raj.tables import RATIOS, clean_table, measure_cells, mixture_tables
from benchmarks.raj.variants import VARIANTS, variant_table
from talkover import read_transcript, transcribe
from talkover.evaluation.word_errors import WordErrors

app = App(name="raj", help="NMF, max-VQ and soft masks, as Raj, Singh and Smaragdis measured them.")

METHODS = ("none", "nmf", "maxvq", "softmask", "neural")


@Parameter(name="*")
@dataclass(frozen=True)
class Corpus:
    """
    Parameters
    ----------
    readers
        A folder with a folder of clips for each reader, and their words in a *.trans.txt.
    sentences
        How many of each reader's sentences are mixed.
    """

    readers: Path
    men: tuple[str, str] = ("bdl", "7367")
    women: tuple[str, str] = ("slt", "kathleen")
    sentences: int = 20

    def pairs(self) -> list[tuple[Reader, Reader]]:
        """Man with man, man with woman, and woman with woman."""
        man, other_man, woman, other_woman = read_readers(self.readers, [*self.men, *self.women], self.sentences)
        return [(man, other_man), (man, woman), (woman, other_woman)]


@app.command
def tables(
    corpus: Corpus,
    *,
    results: Path,
    model: str = "sphinx",
    method: Sequence[str] = METHODS,
    ratio: Sequence[int] = RATIOS,
    measure: bool = True,
    plot: Path | None = None,
) -> None:
    """The paper's three tables and the clean error rates. Run it again to go on where it stopped.

    Parameters
    ----------
    results
        A folder that keeps what has been measured.
    method
        A method, with any settings after it: "maxvq bands=25".
    ratio
        Of the first reader to the second, in dB.
    measure
        Turn it off to print only what has been measured before.
    plot
        Where to draw error against ratio.
    """
    pairs, experiment = corpus.pairs(), Experiment(Results(results / "results.jsonl"))
    if model == "sphinx":
        print(clean_table(experiment, [*pairs[0], *pairs[2]], measure))
    cells = measure_cells(experiment, [System(model, one) for one in method], pairs, ratio, measure)
    print(mixture_tables(cells))
    if plot:
        from benchmarks.raj.pictures import draw_errors

        draw_errors(cells, plot)


@app.command
def variants(corpus: Corpus, *, results: Path, method: Sequence[str] = VARIANTS, measure: bool = True) -> None:
    """How near each method comes to the sources under other settings, without a recogniser."""
    print(variant_table(Results(results / "variants.jsonl"), method, corpus.pairs(), measure))


@app.command
def speed(corpus: Corpus) -> None:
    """Processor time of the pair search, of each method, and of NMF beside scikit-learn's."""
    pair = corpus.pairs()[1]
    for measure in (timing.pruning, timing.separation, timing.factorisation):
        print(measure(pair), flush=True)


@app.command
def unprocessed(trials: Path, *, model: str = "sphinx", first: int | None = None) -> None:
    """The words heard in each mixture of a trial set, scored against each of its speakers."""
    total = WordErrors()
    for path in sorted(trials.glob("*/mix.flac"))[:first]:
        reference = read_transcript(path.with_name("reference.json"))
        transcript = transcribe(path, method="none", speakers=1, stored_voices=False, model=model, language="en")
        heard = " ".join(segment.text for segment in transcript.segments)
        errors = sum((errors_of(reference.text_of(speaker), heard) for speaker in reference.speakers), WordErrors())
        print(f"{path.parent.name:26} {errors.rate:6.1%}", flush=True)
        total += errors
    print(f"{trials.name} unprocessed: {total.rate or 0:.1%} of {total.words} words")


@app.command
def picture(corpus: Corpus, *, output: Path) -> None:
    """Draw a mixture with its masks and its reconstruction."""
    from benchmarks.raj.pictures import draw_masks

    draw_masks(corpus.pairs()[1], output)
