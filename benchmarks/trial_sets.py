"""Build the trial sets from a corpus in LibriSpeech's layout.

Each trial is a folder SET/NAME with mix.flac, reference.json and, in most sets, tracks/SPEAKER.flac. A set that enrols
has voices/SPEAKER.flac. Enrolment never shares an utterance with the mixture.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from scipy.signal import butter, fftconvolve, sosfilt

from benchmarks.ordinary_files import save
from talkover.audio import RATE, Samples
from talkover.audio.read import audio_files, read_audio
from talkover.audio.write import write_flac
from talkover.evaluation.mixture import RMS, Mixture, Turn, in_rounds
from talkover.files import read_text, replacing, write_text
from talkover.formats.seglst import to_seglst
from talkover.transcript import Transcript
from talkover.voices.voice import Clip

PAIR_SEXES = ["FM", "FF", "MM", "FM", "FM", "FF", "MM", "FM"]
TALK_SEXES = ["FM", "MM", "FMF", "FF", "MFMF", "MMF"]
PAIR_SECONDS, TALK_SECONDS = 55, 150
GUEST_SEXES = ["FMF", "MMF", "FFM", "MFM", "FMF", "MMM", "FFF", "FMM"]  # the guest is last
GUEST_SECONDS, SENTENCE_SECONDS = 70, 5
# The first voice's lead in dB, and the seconds of enrolment.
PAIR_SETS = {
    "pairs": (0, 300),
    "phone-pairs": (0, 300),
    "uneven": (10, 300),
    "snippets": (0, 10),
    "five-seconds": (0, 5),
    "one-minute": (0, 60),
}


@dataclass(frozen=True, eq=False)
class Utterance:
    path: Path
    words: str

    @property
    def chapter(self) -> str:
        return self.path.parent.name

    @cached_property
    def clip(self) -> Clip:
        return Clip(read_audio(self.path), self.words)

    @property
    def seconds(self) -> float:
        return len(self.clip.samples) / RATE


type Corpus = dict[str, list[Utterance]]


def load_corpus(root: Path, rng: np.random.Generator) -> Corpus:
    """Speakers, and each one's utterances, in a seeded random order."""
    corpus: Corpus = {}
    for listing in sorted(root.glob("*/*/*.trans.txt")):
        for name, words in (line.split(" ", 1) for line in read_text(listing).splitlines()):
            corpus.setdefault(name.split("-")[0], []).append(Utterance(next(listing.parent.glob(f"{name}.*")), words))
    order = rng.permutation(sorted(corpus)).tolist()
    return {speaker: [corpus[speaker][n] for n in rng.permutation(len(corpus[speaker]))] for speaker in order}


def casts(root: Path, corpus: Corpus, groups: list[str]) -> list[list[str]]:
    """Speakers for each group of sexes, none used twice, while the corpus has enough."""
    rows = [line.split("|") for line in read_text(root.parent / "SPEAKERS.TXT").splitlines() if line[0] != ";"]
    sexes = {row[0].strip(): row[1].strip() for row in rows}
    free = {sex: [speaker for speaker in corpus if sexes[speaker] == sex] for sex in "FM"}
    return [[free[sex].pop() for sex in group] for group in groups if all(group.count(s) <= len(free[s]) for s in "FM")]


def pair_mixture(corpus: Corpus, pair: list[str], ratio_db: float) -> Mixture:
    """Two voices that start every sentence together."""
    turns = in_rounds({s: [u.clip for u in corpus[s] if 4 < u.seconds < 12] for s in pair}, ratio_db).turns
    return Mixture([turn for turn in turns if turn.start <= PAIR_SECONDS])


def conversation(
    corpus: Corpus, group: list[str], rng: np.random.Generator, seconds: float = TALK_SECONDS, cutting_in: float = 0.75
) -> Mixture:
    """Turns of which the share `cutting_in` start 1 to 5 s before the last one ends, never three at once."""
    unused = {speaker: [u.clip for u in corpus[speaker] if u.seconds < 12] for speaker in group}
    gain_db = {speaker: rng.uniform(-3, 3) for speaker in group}
    opening, others_end = list(group), 0.0
    speaker = opening.pop()
    turns = [floor := Turn(speaker, unused[speaker].pop(), 0.5, gain_db[speaker])]
    while floor.end < seconds and (waiting := [s for s in group if unused[s] and s != floor.speaker]):
        speaker = opening.pop() if opening else str(rng.choice(waiting))
        if rng.random() < cutting_in:
            start = max(floor.end - rng.uniform(1, 5), floor.start + 0.5, others_end + 0.2)
        else:
            start = floor.end + rng.uniform(0.1, 1)
        turns.append(turn := Turn(speaker, unused[speaker].pop(), start, gain_db[speaker]))
        others_end = max(others_end, min(floor.end, turn.end))
        floor = max(floor, turn, key=lambda one: one.end)
    return Mixture(turns)


def with_guest(corpus: Corpus, group: list[str], rng: np.random.Generator) -> Mixture:
    """A talk between all but the last of `group`, who says one short sentence halfway through."""
    turns = conversation(corpus, group[:-1], rng, GUEST_SECONDS, cutting_in=0.25).turns
    before, after = turns[: len(turns) // 2], turns[len(turns) // 2 :]
    clip = next(u.clip for u in corpus[group[-1]] if u.seconds < SENTENCE_SECONDS)
    guest = Turn(group[-1], clip, max(turn.end for turn in before))
    return Mixture([*before, guest, *(replace(turn, start=turn.start + guest.end - after[0].start) for turn in after)])


def at_level(samples: Samples, rms: float) -> Samples:
    return (samples * rms / np.sqrt(np.mean(samples**2))).astype(np.float32)


def write(path: Path, samples: Samples) -> None:
    with replacing(path) as file:
        write_flac(file, [samples / max(1.0, np.abs(samples).max() / 0.99)])


def enrolment(corpus: Corpus, mixture: Mixture, speaker: str, seconds: float) -> Samples:
    """Other speech of the voice, from the chapters that the mixture uses least."""
    used = {turn.clip.words for turn in mixture.turns}
    chapters = [u.chapter for u in corpus[speaker] if u.words in used]
    spare = sorted((u for u in corpus[speaker] if u.words not in used), key=lambda u: chapters.count(u.chapter))
    return np.concatenate([at_level(u.clip.samples, RMS) for u in spare])[: round(seconds * RATE)]


def save_in_room(folder: Path, mixture: Mixture, room: Path, noise: Path, rng: np.random.Generator) -> None:
    """Each voice at a measured position of its own, with noise 20 dB down."""
    mixture.save(folder)
    tracks = mixture.sources()
    for (speaker, dry), position in zip(tracks.items(), rng.permutation(np.array(audio_files(room))), strict=False):
        tracks[speaker] = at_level(fftconvolve(dry, read_audio(position))[: len(dry)], float(dry.std()))
        write(folder / "tracks" / f"{speaker}.flac", tracks[speaker])
    voices = np.sum(list(tracks.values()), axis=0)
    write(folder / "mix.flac", voices + at_level(np.resize(read_audio(noise), len(voices)), RMS / 10))


def save_on_microphones(folder: Path, mixture: Mixture, room: Path, noise: Path) -> None:
    """A channel for each voice. It has the others through the room, 15 dB down, and noise 30 dB down."""
    voices, positions = list(mixture.sources().values()), audio_files(room)
    background, channels = np.resize(read_audio(noise), len(voices[0])), []
    for n, own in enumerate(voices):
        channel = own + at_level(np.roll(background, n * RATE), RMS / 10**1.5)
        for k, other in enumerate(voices):
            if k != n:
                through_room = fftconvolve(other, read_audio(positions[(2 * n + k) % len(positions)]))[: len(other)]
                channel += at_level(through_room, float(other.std()) / 10**0.75)
        channels.append(channel)
    write_text(folder / "reference.json", to_seglst(mixture.reference()))
    save(folder / "mix.flac", 0.9 * np.stack(channels) / np.abs(channels).max(), "flac", RATE, f"{len(voices)}c")


def save_as_call(folder: Path, mixture: Mixture) -> None:
    """Through a telephone's band, at 8 kHz."""
    heard = sosfilt(butter(4, (300, 3400), "bandpass", fs=RATE, output="sos"), mixture.audio())
    write_text(folder / "reference.json", to_seglst(mixture.reference()))
    save(folder / "mix.flac", 0.9 * heard / np.abs(heard).max(), "flac", rate=8000)


def save_over_music(folder: Path, mixture: Mixture, music: Path) -> None:
    """With music 12 dB down throughout."""
    mixture.save(folder)
    voices = mixture.audio()
    write(folder / "mix.flac", voices + at_level(np.resize(read_audio(music), len(voices)), RMS / 4))


def save_repeated(folder: Path, mixture: Mixture, times: int) -> None:
    samples, segments = mixture.audio(), mixture.reference().segments
    with replacing(folder / "mix.flac") as file:
        write_flac(file, [samples] * times)
    shifts = np.arange(times) * len(samples) / RATE
    shifted = (replace(one, start=one.start + shift, end=one.end + shift) for shift in shifts for one in segments)
    write_text(folder / "reference.json", to_seglst(Transcript("mix", tuple(shifted))))


def main(
    librispeech: Path,
    out: Path,
    *,
    rooms: Path | None = None,
    noises: Path | None = None,
    music: Path | None = None,
    meetings: Path | None = None,
    seed: int = 0,
) -> None:
    """Build the trial sets.

    Parameters
    ----------
    librispeech
        A subset, such as LibriSpeech/dev-clean.
    rooms
        For the room and microphones sets: a folder for each room, with an impulse response for each of four positions.
    noises
        For the room and microphones sets: a folder of noises.
    music
        For the music set: a folder of tunes, one for each trial.
    meetings
        For the meetings set: a folder of real recordings as NAME.flac, each with a SegLST reference as NAME.json.
    """
    rng = np.random.default_rng(seed)
    corpus = load_corpus(librispeech, rng)
    for n, pair in enumerate(casts(librispeech, corpus, PAIR_SEXES)):
        for name, (ratio_db, seconds) in PAIR_SETS.items():
            folder, mixture = out / name / f"{n}_{'_'.join(pair)}", pair_mixture(corpus, pair, ratio_db)
            if name == "phone-pairs":
                save_as_call(folder, mixture)
            else:
                mixture.save(folder)
            for speaker in pair:
                write(folder / "voices" / f"{speaker}.flac", enrolment(corpus, mixture, speaker, seconds))
    groups = casts(librispeech, corpus, TALK_SEXES)
    for n, group in enumerate(groups):
        name, mixture = f"{n}_{'_'.join(group)}", conversation(corpus, group, rng)
        mixture.save(out / "talk" / name)
        if len(group) == 2:
            save_as_call(out / "calls" / name, mixture)
        if rooms and noises:
            noise = audio_files(noises)[rng.integers(len(audio_files(noises)))]
            places = sorted(path for path in rooms.iterdir() if path.is_dir())
            save_in_room(out / "room" / name, mixture, places[n % len(places)], noise, rng)
            save_on_microphones(out / "microphones" / name, mixture, places[n % len(places)], noise)
            for speaker in group:
                write(out / "room" / name / "samples" / f"{speaker}.flac", enrolment(corpus, mixture, speaker, 10))
    for n, group in enumerate(groups[:3]):
        conversation(corpus, group, rng, 100, cutting_in=0).save(out / "polite" / f"{n}_{'_'.join(group)}")
    long = conversation(corpus, list(corpus)[:8], rng, 1800, cutting_in=0.25)
    for n, (group, tune) in enumerate(zip(groups, audio_files(music) if music else [], strict=False)):
        mixture = conversation(corpus, group, rng, 100, cutting_in=0.25)
        save_over_music(out / "music" / f"{n}_{'_'.join(group)}", mixture, tune)
    for n, group in enumerate(casts(librispeech, corpus, GUEST_SEXES)):
        with_guest(corpus, group, rng).save(out / "guests" / f"{n}_{'_'.join(group)}")
    save_repeated(out / "half-hour" / "0", long, 1)
    save_repeated(out / "three-hours" / "0", long, 6)
    for recording in sorted(meetings.glob("*.flac")) if meetings else []:
        write(out / "meetings" / recording.stem / "mix.flac", read_audio(recording))
        write_text(out / "meetings" / recording.stem / "reference.json", read_text(recording.with_suffix(".json")))
