"""Make the example from two synthetic, public-domain Piper voices. Needs `pip install piper-tts`.

Piper varies its delivery, so each run gives slightly different audio.
"""

import io
import wave
from pathlib import Path

import av
from huggingface_hub import hf_hub_download
from piper import PiperVoice

from talkover.audio import RATE, Samples
from talkover.audio.decode import decode_file
from talkover.audio.read import as_mono
from talkover.evaluation.mixture import Mixture, Turn
from talkover.formats.seglst import to_seglst
from talkover.transcript import Transcript
from talkover.voices.voice import Clip

HERE = Path(__file__).parent
VOICES = {"host": "ljspeech", "guest": "john"}
SAMPLES = {
    "host": "Good evening, and thank you for joining us. Each week we meet somebody who does an unusual job, and ask "
    "how they came to do it. Last month we climbed a church tower with a woman who repairs clocks. Before that we "
    "spent a cold morning on a fishing boat. If you know a person we should visit, please write and tell us.",
    "guest": "I grew up in a small village beside a river, about forty miles from the coast. My father drove the "
    "school bus and my mother taught music. After college I worked in a bank for nine years, which was quite long "
    "enough. These days I get up early, walk the dog, and try to spend as much time outside as the weather allows.",
}
# Who speaks, how many seconds before the last line ends, and what.
SCRIPT = [
    ("host", 0.0, "Welcome back. My guest today keeps two hundred thousand bees on the roof of a library."),
    ("guest", -0.3, "Thank you for having me. We started with a single hive, and nobody downstairs even noticed."),
    ("host", 2.6, "But surely the neighbors must have complained about it at some point."),
    (
        "guest",
        -0.2,
        "Only once, and that was in the first summer. We sent them a jar of honey, and they became friends.",
    ),
    ("host", 3.0, "That sounds like a very good way to settle an argument. What happens in the winter?"),
    ("guest", 0.4, "They gather in a tight ball and shiver to keep the queen warm until the spring comes."),
    ("host", 2.4, "I think most of our listeners would like to do the same. Thank you for coming in."),
]


def speak(voice: PiperVoice, text: str) -> Samples:
    buffer = io.BytesIO()
    with wave.open(buffer, "wb") as file:
        voice.synthesize_wav(text, file)
    return as_mono(decode_file(buffer, "speech"))


def load(name: str) -> PiperVoice:
    stem = f"en/en_US/{name}/medium/en_US-{name}-medium.onnx"
    return PiperVoice.load(*(hf_hub_download("rhasspy/piper-voices", stem + end) for end in ("", ".json")))


def write_opus(path: Path, samples: Samples) -> None:
    with av.open(path, "w") as container:
        container.metadata["comment"] = "Synthetic speech, made with Piper"
        stream = container.add_stream("libopus", rate=RATE, layout="mono", bit_rate=48_000)
        frame = av.AudioFrame.from_ndarray(samples[None], "flt", "mono")
        frame.sample_rate = RATE
        container.mux(stream.encode(frame) + stream.encode(None))


def main() -> None:
    voices = {speaker: load(name) for speaker, name in VOICES.items()}
    for speaker, text in SAMPLES.items():
        write_opus(HERE / f"{speaker}.opus", speak(voices[speaker], text) * 0.5)
    (HERE / "samples.trans.txt").write_text("".join(f"{name} {text}\n" for name, text in SAMPLES.items()), "utf-8")
    turns: list[Turn] = []
    for speaker, early, text in SCRIPT:
        turns.append(Turn(speaker, Clip(speak(voices[speaker], text), text), turns[-1].end - early if turns else 0.3))
    mixture = Mixture(turns)
    write_opus(HERE / "interview.opus", mixture.audio())
    reference = Transcript("interview", mixture.reference().segments)
    (HERE / "interview.reference.json").write_text(to_seglst(reference), "utf-8")


if __name__ == "__main__":
    main()
