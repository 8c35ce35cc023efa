"""The speaker encoder's equal error rate, beside Resemblyzer's."""

from pathlib import Path

import numpy as np
import torch

from talkover.audio import RATE
from talkover.audio.read import read_audio
from talkover.diarization.prints import prints_of
from training.encoder import equal_error_rate
from training.teacher import Teacher

LENGTH = 3 * RATE
CLIPS_A_CHAPTER = 12


def main(librispeech: Path, resemblyzer_wheel: Path) -> None:
    """Equal error rate on 3 s clips. Two clips of one speaker count only if they are from different chapters."""
    clips, speakers, chapters = [], [], []
    for chapter in sorted(librispeech.glob("*/*/")):
        utterances = (samples for path in sorted(chapter.glob("*.flac")) if len(samples := read_audio(path)) > LENGTH)
        for _, samples in zip(range(CLIPS_A_CHAPTER), utterances, strict=False):
            clips.append(samples[(len(samples) - LENGTH) // 2 :][:LENGTH])
            speakers.append(chapter.parent.name)
            chapters.append(chapter.name)
    first, second = np.triu_indices(len(clips), 1)
    kept = np.array(chapters)[first] != np.array(chapters)[second]
    first, second = first[kept], second[kept]
    same = torch.from_numpy(np.array(speakers)[first] == np.array(speakers)[second])
    teacher = Teacher(resemblyzer_wheel)
    sides = {
        "talkover": torch.from_numpy(prints_of(clips, LENGTH)),
        "Resemblyzer": torch.cat([teacher(batch) for batch in torch.from_numpy(np.stack(clips)).split(64)]),
    }
    print(f"{len(clips)} clips of {len(set(speakers))} speakers; {same.sum()} same and {(~same).sum()} different pairs")
    for name, prints in sides.items():
        print(f"{name}: {equal_error_rate((prints @ prints.T)[first, second], same):.2%}")
