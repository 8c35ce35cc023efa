"""The page at two hours, and its picture for the README."""

import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from playwright.sync_api import expect

from benchmarks.serving.browser import chromium
from benchmarks.serving.example import INTERVIEW, ROOT, SAMPLES, VOICES, talkover
from talkover.audio import RATE
from talkover.audio.track import Track
from talkover.formats import render
from talkover.formats.page.sound import Sound
from talkover.pipeline import transcribe_with_voices
from talkover.progress import silent
from talkover.settings import Settings
from talkover.transcript import Segment, Transcript

TWO_FRAMES = "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"


def screenshot(model: str = "small", adapt: bool = True) -> None:
    """Transcribe the example and retake docs/images/page.png, paused in its first overlap."""
    with tempfile.TemporaryDirectory() as folder:
        options = ["--model", model, "--adapt" if adapt else "--no-adapt", "--format=html"]
        talkover("transcribe", INTERVIEW, *VOICES, *options, "-o", folder)
        with chromium() as browser:
            page = browser.new_page(viewport={"width": 1040, "height": 1200}, device_scale_factor=1.5)
            page.goto(Path(folder, "interview.html").as_uri())
            for key in "o.....":
                page.keyboard.press(key)
            box = page.locator(".together").nth(1).bounding_box()
            assert box
            bottom = box["y"] + box["height"] + 4
            page.screenshot(path=ROOT / "docs/images/page.png", clip={"x": 0, "y": 0, "width": 1040, "height": bottom})


def long_page(hours: float = 2, keep: Path | None = None) -> None:
    """The example over and over: what its page costs to write, and Chromium's main thread to use."""
    transcript, sound = _repeated(hours)
    start = time.process_time()
    text = render(transcript, "html", sound)
    words = sum(len(segment.words) for segment in transcript.segments)
    print(f"{words} words, {len(text.encode()) / 1e6:.0f} MB, written in {time.process_time() - start:.0f} s")
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        (path := keep or Path(folder, "long.html")).write_text(text, encoding="utf-8")
        page = browser.new_page()
        session = page.context.new_cdp_session(page)
        session.send("Performance.enable", {"timeDomain": "threadTicks"})

        def busy() -> float:
            metrics = session.send("Performance.getMetrics")["metrics"]
            return next(one["value"] for one in metrics if one["name"] == "TaskDuration")

        def measure(name: str, action: Callable[[], object]) -> None:
            before = busy()
            action()
            page.evaluate(TWO_FRAMES)
            print(f"{name}: {busy() - before:.2f} s")

        def press(keys: str) -> None:
            page.evaluate("document.activeElement.blur()")
            page.keyboard.press(keys)

        def search() -> None:
            page.fill("#query", "the")
            expect(page.locator("#found")).to_contain_text("1 of")

        measure("Open", lambda: page.goto(path.as_uri()))
        measure("Play", lambda: press("Space"))
        measure("Five seconds of playing", lambda: page.wait_for_timeout(5000))
        measure("Jump to the middle", lambda: page.click("#position"))
        measure("Hear one voice", lambda: press("2"))
        measure("Search for “the”", search)


def _repeated(hours: float) -> tuple[Transcript, Sound]:
    once, recording, separation = transcribe_with_voices(
        INTERVIEW, SAMPLES, Settings(model="tiny", adapt=False), silent
    )
    assert separation
    starts = range(0, round(hours * 3600 * RATE), recording.length)

    def looped(track: Track) -> Track:
        long, samples = Track(), track.read()
        for start in starts:
            long.write(start, samples)
        return long

    def moved(one: Segment, by: float) -> Segment:
        return Segment.of(one.speaker, (replace(word, start=word.start + by, end=word.end + by) for word in one.words))

    segments = tuple(moved(one, start / RATE) for start in starts for one in once.segments)
    voices = {stream.voice.name: looped(stream.track) for stream in separation.streams}
    return Transcript("long", segments, once.language), Sound(looped(recording.mono), voices)
