"""Decode the training corpora into a pool.

python -m training.prepare POOL librispeech=DIR commonvoice=DIR speechocean=DIR an4=DIR noise=DIR music=DIR
"""

import argparse
import zlib
from collections import defaultdict
from collections.abc import Iterator
from multiprocessing import Pool as Workers
from pathlib import Path

import numpy as np

from talkover.audio import RATE, Samples
from talkover.audio.read import read_audio
from talkover.errors import TalkoverError
from training.codecs import through_codec
from training.corpora import CORPORA
from training.music import synthetic_music
from training.pool import BACKGROUNDS, Speaker, write_pool

FRAME = 320
MAX_CLIPS = 130  # keeps a few prolific readers from filling the pool
MIN_SECONDS = 2.0
MIN_RANGE_DB = 25  # a clip with less between its speech and its floor is a poor target
CODED_SHARE = 0.06  # of the speakers
TUNES, TUNE_SECONDS = 300, 6


def frame_db(samples: Samples) -> Samples:
    frames = samples[: len(samples) // FRAME * FRAME].reshape(-1, FRAME)
    return 10 * np.log10(frames.var(axis=1) + 1e-10)


def trimmed(samples: Samples) -> Samples:
    """The clip from just before its first sustained sound to just after its last, or nothing if it is too noisy."""
    levels = frame_db(samples)
    floor, peak = np.percentile(levels, [5, 95])
    sustained = np.convolve(levels > max(peak - 25, floor + 10), np.ones(9), "same") >= 6
    if peak - floor < MIN_RANGE_DB or not sustained.any():
        return samples[:0]
    first, last = np.flatnonzero(sustained)[[0, -1]]
    return samples[max(first - 6, 0) * FRAME : (last + 9) * FRAME]


def median_pitch(samples: Samples) -> float:
    """In Hz, by autocorrelation of the loudest frames. It only serves to pair like voices."""
    frames = samples[: len(samples) // 640 * 640].reshape(-1, 640)
    frames = frames[np.argsort(-frames.var(axis=1))[: min(len(frames) // 3, 200)]]
    correlation = np.fft.irfft(np.abs(np.fft.rfft(frames, 1280)[:, :120]), 1280)
    return float(RATE / np.median(40 + correlation[:, 40:250].argmax(axis=1)))


def at_times_coded(speaker: Speaker, samples: Samples) -> tuple[Speaker, Samples]:
    """LibriSpeech's readers are too few to spare, and validation wants its speakers as they are."""
    rng = np.random.default_rng(zlib.crc32(speaker.name.encode()))
    if not speaker.is_person or speaker.held_out or speaker.corpus == "librispeech" or rng.random() > CODED_SHARE:
        return speaker, samples
    coded = through_codec(rng, samples)
    return speaker, np.resize(coded / coded.std(), speaker.length)


def synthetic_tunes() -> tuple[Speaker, Samples]:
    rng = np.random.default_rng(0)
    samples = np.concatenate([synthetic_music(rng, TUNE_SECONDS * RATE) for _ in range(TUNES)])
    return Speaker("music", "synthetic", len(samples), median_pitch(samples)), samples


def load_speaker(job: tuple[str, str, list[Path]]) -> tuple[Speaker, Samples] | None:
    corpus, name, paths = job
    clips = []
    for path in paths[:MAX_CLIPS]:
        try:
            clip = read_audio(path)
        except TalkoverError as error:
            print(f"skipped {error}")
            continue
        clip = clip if corpus in BACKGROUNDS else trimmed(clip)
        if len(clip) > RATE // 2:
            clips.append((clip - clip.mean()) / (clip.std() + 1e-9))
    if sum(map(len, clips)) < MIN_SECONDS * RATE:
        return None
    samples = np.concatenate(clips)
    return at_times_coded(Speaker(corpus, name, len(samples), median_pitch(samples)), samples)


def load_all(sources: list[str]) -> Iterator[tuple[Speaker, Samples]]:
    clips: dict[tuple[str, str], dict[str, Path]] = defaultdict(dict)
    for corpus, folder in (source.split("=", 1) for source in sources):
        for speaker, path in CORPORA[corpus](Path(folder)):
            clips[corpus, speaker][path.name] = path
    jobs = [(corpus, name, list(paths.values())) for (corpus, name), paths in sorted(clips.items())]
    with Workers() as workers:
        yield from filter(None, workers.imap(load_speaker, jobs))
    yield synthetic_tunes()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("pool", type=Path)
    parser.add_argument("sources", nargs="+", metavar="CORPUS=DIR")
    args = parser.parse_args()
    write_pool(args.pool, load_all(args.sources))


if __name__ == "__main__":
    main()
