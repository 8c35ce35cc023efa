"""The page in a real browser. Each voice is a tone of its own, so that a test can tell what is being played."""

from dataclasses import replace

import numpy as np
import pytest
import srt
import webvtt

from talkover.audio import RATE
from talkover.audio.track import Track
from talkover.formats import render
from talkover.formats.page.sound import Sound

expect = pytest.importorskip("playwright.sync_api", reason="needs Playwright").expect

from benchmarks.serving.browser import chromium, chromium_path  # noqa: E402

pytestmark = pytest.mark.skipif(not chromium_path(), reason="needs Chromium on the PATH")

ANN, ZOE = 300, 900
LISTEN = """async () => {
  const context = new AudioContext({ sampleRate: 16000 });
  window.analyser = new AnalyserNode(context, { fftSize: 2048, smoothingTimeConstant: 0 });
  context.createMediaElementSource(document.querySelector("audio")).connect(analyser);
}"""
TONES = """(pitches) => {
  const levels = new Float32Array(1024);
  analyser.getFloatFrequencyData(levels);
  return pitches.filter((pitch) => levels[Math.round(pitch / 16000 * 2048)] > -55);
}"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def sounding(talk):
    ann, zoe = (0.1 * np.sin(2 * np.pi * pitch * np.arange(17 * RATE) / RATE) for pitch in (ANN, ZOE))
    return render(talk, "html", Sound(Track.of(ann + zoe), {"Ann": Track.of(ann), "Zoë Ng": Track.of(zoe)}))


@pytest.fixture
def show(browser, tmp_path):
    """Open a page offline. It must raise no error and ask for no other file."""
    page, faults = browser.new_page(offline=True), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("request", lambda request: request.url.startswith(("blob:", tmp_path.as_uri())) or faults.append(request))

    def call(text):
        (tmp_path / "page.html").write_text(text, encoding="utf-8")
        page.goto((tmp_path / "page.html").as_uri())
        return page

    yield call
    page.close()
    assert not faults


def saved(page, kind):
    page.click("#save summary")
    with page.expect_download() as download:
        page.click(f"[data-save={kind}]")
    return download.value.path().read_text(encoding="utf-8")


def hears(page, pitches):
    for _ in range(100):
        if page.evaluate(TONES, [ANN, ZOE]) == pitches:
            return True
        page.wait_for_timeout(50)
    return False


def test_a_click_plays_from_the_word_and_the_marks_follow(show, sounding):
    page = show(sounding)
    page.get_by_text("carried").click()
    expect(page.locator("#play")).to_have_attribute("aria-label", "Pause")
    expect(page.locator("#now")).to_have_text("00:08")
    page.keyboard.press("Space")
    time = page.evaluate("document.querySelector('audio').currentTime")
    assert page.evaluate("document.querySelector('audio').played.start(0)") == pytest.approx(7.4, abs=0.01)
    start, end = map(int, page.locator(".now").get_attribute("data-t").split())
    assert start - 100 <= time * 1000 <= end + 100


def test_solo_plays_one_voice_from_the_same_place(show, sounding):
    page = show(sounding)
    page.get_by_text("stopped").click()
    page.evaluate(LISTEN)
    assert hears(page, [ANN, ZOE])
    page.get_by_label("Hear only speaker 2").click()
    assert hears(page, [ZOE])
    assert page.evaluate("document.querySelector('audio').played.start(0)") >= 6.5
    page.keyboard.press("1")
    assert hears(page, [ANN])
    expect(page.locator(".muted b")).to_have_text(["Zoë Ng"] * 2)
    page.keyboard.press("0")
    assert hears(page, [ANN, ZOE])


def test_overlap_doubt_and_keyboard(show, sounding):
    page = show(sounding)
    expect(page.locator(".together b")).to_have_text(["Ann", "Zoë Ng"])
    expect(page.locator("main .doubt")).to_have_text("roof")
    for keys, words in [("o", ["on", "Surely"]), ("..", ["the", "the"]), ("j", ["When"]), ("jk", ["When"])]:
        for key in keys:
            page.keyboard.press(key)
        expect(page.locator(".now")).to_have_text(words)
    page.keyboard.press("ArrowRight")
    expect(page.locator("#now")).to_have_text("00:10")


def test_the_lanes_show_who_speaks_and_take_a_click(show, talk):
    page = show(render(talk, "html"))
    pixel = """([seconds, lane]) => {
      const canvas = document.querySelector("#waves"), y = 22 + (canvas.height - 22) * (lane + 0.5) / 2;
      return canvas.getContext("2d").getImageData(seconds / 17 * canvas.width, y, 1, 1).data[3] > 0;
    }"""
    assert [[page.evaluate(pixel, [at, lane]) for lane in (0, 1)] for at in (1.3, 2.7, 4.5)] == [
        *([True, False], [True, True], [False, False])
    ]
    page.click("#stage")
    expect(page.locator("#now")).to_have_text("00:08")


def test_search_ignores_case_accents_and_punctuation(show, sounding):
    page = show(sounding)
    page.keyboard.press("/")
    page.keyboard.type("CAFE complained")
    expect(page.locator(".hit")).to_have_text(["café", "complained?"])
    page.fill("#query", "library")
    page.keyboard.press("Enter")
    page.keyboard.press("Enter")
    expect(page.locator("#found")).to_have_text("2 of 2")
    expect(page.locator("#now")).to_have_text("00:12")
    page.fill("#query", "wasps")
    expect(page.locator("#found")).to_have_text("None")


def test_new_names_reach_every_saved_file(show, sounding, talk):
    page, name = show(sounding), "Dr <b>A</b> --> $& Longname"
    page.get_by_label("Name of speaker 1").fill(name)
    page.keyboard.press("Enter")
    assert saved(page, "txt") == render(talk, "txt").replace("Ann:", f"{name}:")
    cues = webvtt.from_string(saved(page, "vtt"))
    assert " ".join(" ".join(cue.text for cue in cues if cue.voice != "Zoë Ng").split()) == talk.text_of("Ann")
    text = saved(page, "srt")
    lines = [cue.content.split("\n") for cue in srt.parse(text)]
    assert all(len(cue) <= 2 and max(map(len, cue)) <= 42 for cue in lines)
    assert (text.count("-->"), "<b>" in text, name in text.replace("\u2060", "")) == (len(lines), False, True)
    page = show(saved(page, "html"))
    expect(page.get_by_label("Name of speaker 1")).to_have_value(name)
    expect(page.locator(".together b")).to_have_text([name, "Zoë Ng"])
    page.get_by_text("carried").click()
    expect(page.locator("#now")).to_have_text("00:08")


def test_markup_stays_text_and_fits_a_phone(show, hostile):
    page = show(render(hostile, "html"))
    page.set_viewport_size({"width": 320, "height": 640})
    expect(page.locator("h1")).to_have_text(hostile.session_id)
    expect(page.locator(".said")).to_have_text([one.text for one in hostile.segments])
    assert saved(page, "txt") == render(hostile, "txt")
    assert page.evaluate("[window.hacked, document.documentElement.scrollWidth]") == [None, 320]


def test_the_text_follows_a_jump_in_two_hours(show, talk, said):
    segments = tuple(
        said("AB"[n % 2], n * 4.0, f"This is sentence number {n} of many, many more.") for n in range(1800)
    )
    page = show(render(replace(talk, segments=segments), "html"))
    page.locator("#position").fill("5401700")
    expect(page.locator(".now")).to_have_text("1350")
    expect(page.locator(".now")).to_be_in_viewport()
    page.wait_for_timeout(300)
    deck, word = (page.locator(one).bounding_box() for one in ("#deck", ".now"))
    assert deck["y"] + deck["height"] < word["y"] < 720
