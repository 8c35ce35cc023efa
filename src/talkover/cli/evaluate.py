"""talkover mix and talkover score."""

import json as json_module
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal
from urllib.parse import unquote

from cyclopts import Parameter

import talkover
from talkover.errors import TalkoverError
from talkover.files import refuse_to_overwrite

if TYPE_CHECKING:
    from talkover.audio import Samples
    from talkover.evaluation.score import Score
    from talkover.evaluation.word_errors import WordErrors

TOTALS = {
    "wer": "WER, by name",
    "cpwer": "cpWER, best matching",
    "inside_overlap": "  inside overlap",
    "outside_overlap": "  outside overlap",
    "tcpwer": "tcpWER, 5 s collar",
}


def mix(*voices: str, output_dir: Path, ratio: float = 0.0, delay: float = 0.0) -> None:
    """Overlap voices into a test recording: mix.flac, tracks/SPEAKER.flac and reference.json.

    Parameters
    ----------
    voices
        Two or more of NAME or NAME=FILE_OR_FOLDER. A *.trans.txt beside the clips gives the reference its words.
    output_dir
        Where the files go.
    ratio
        How far the first voice's power is above each other's, in dB.
    delay
        How long after the one before each voice starts, in seconds.
    """
    from talkover.voices.gather import sample_files

    mixture = talkover.mix(voices, ratio, delay)
    refuse_to_overwrite(mixture.paths(output_dir), sample_files(voices))
    print(*mixture.save(output_dir), sep="\n")


def score(
    reference: Path,
    transcript: Path,
    /,
    *,
    normalize: Literal["english", "basic", "none"] = "english",
    sources: Path | None = None,
    separated: Path | None = None,
    json: Annotated[bool, Parameter(negative=())] = False,
) -> None:
    """Count a transcript's word errors against a reference.

    Parameters
    ----------
    reference
        What was really said.
    transcript
        What was heard.
    normalize
        english also unifies numbers and spellings; basic only drops case and punctuation, for any language.
    sources
        A folder with each voice alone, as SPEAKER.flac. With --separated, it adds SI-SDR.
    separated
        A folder that talkover separate wrote for this recording.
    json
        Print the counts as JSON.
    """
    if (sources is None) != (separated is None):
        raise TalkoverError("SI-SDR needs both --sources and --separated")
    clean = _tracks(sources)
    found = {_speaker(stem, list(clean)): samples for stem, samples in _tracks(separated).items()}
    result = talkover.score(reference, transcript, normalize=normalize, sources=clean, separated=found)
    print(_as_json(result) if json else _as_table(result))


def _tracks(folder: Path | None) -> dict[str, Samples]:
    from talkover.audio.read import audio_files, read_audio

    return {unquote(path.stem): read_audio(path) for path in audio_files(folder)} if folder else {}


def _speaker(stem: str, known: list[str]) -> str:
    return max((name for name in known if stem.endswith(f".{name}")), key=len, default=stem)


def _as_json(result: Score) -> str:
    def counts(errors: WordErrors) -> dict[str, float | None]:
        return {"rate": errors.rate, **asdict(errors)}

    speakers = {name: counts(errors) for name, errors in result.by_speaker.items()}
    totals = {name: counts(getattr(result, name)) for name in TOTALS}
    totals["diarization"] = {"rate": result.diarization.rate, **asdict(result.diarization)}
    return json_module.dumps({"speakers": speakers, **totals, "si_sdr": result.si_sdr}, ensure_ascii=False, indent=1)


def _as_table(result: Score) -> str:
    rows = [*result.by_speaker.items(), *((title, getattr(result, name)) for name, title in TOTALS.items())]
    width = max(len(name) for name, _ in rows)
    lines = [f"{'':{width}}  error  words  wrong  missed  extra"]
    for name, e in rows:
        rate = "-" if e.rate is None else f"{e.rate:.1%}"
        lines.append(f"{name:{width}} {rate:>6} {e.words:6} {e.substitutions:6} {e.deletions:7} {e.insertions:6}")
    if result.diarization.rate is not None:
        lines.append(f"{'Diarization error':{width}} {result.diarization.rate:6.1%}")
    return "\n".join(lines + [f"SI-SDR of {name}: {ratio:.1f} dB" for name, ratio in result.si_sdr.items()])
