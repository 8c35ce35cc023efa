import pytest

from talkover.audio.track import Track
from talkover.formats.page.sound import Sound

expect = pytest.importorskip("playwright.sync_api", reason="needs Playwright").expect

from benchmarks.serving.browser import chromium, chromium_path  # noqa: E402

DROP = """([name, text]) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([text], name));
  dispatchEvent(new DragEvent("drop", { dataTransfer }));
}"""


@pytest.mark.skipif(not chromium_path(), reason="needs Chromium on the PATH")
def test_a_dropped_file_shows_progress_and_opens_its_page(serve, pipeline, monkeypatch, until):
    monkeypatch.setattr("talkover.server.exchange.sound_of", lambda *_: Sound(Track(64_000)))
    client = serve(api_key="secret")
    with chromium() as browser:
        page = browser.new_page()
        page.goto(f"http://127.0.0.1:{client.base_url.port}/")
        page.evaluate(DROP, ["a.wav", "Hello."])
        expect(page.get_by_role("alert")).to_have_text("the API key is missing or wrong")
        page.fill("#key", "secret")

        pipeline.gate.clear()
        page.set_input_files("#file", {"name": "a.wav", "mimeType": "audio/wav", "buffer": b"Never."})
        expect(page.get_by_role("status")).to_have_text("Separating")
        page.click("#cancel")
        until(lambda: pipeline.stopped)

        page.evaluate(DROP, ["<b>talk.wav", "Hello."])
        expect(page.locator("progress")).to_have_attribute("value", "0.5")
        pipeline.gate.set()
        frame = page.frame_locator("iframe")
        expect(frame.locator("h1")).to_have_text("<b>talk")
        frame.get_by_text("Me", exact=True).click()
        expect(frame.locator("#now")).to_have_text("00:02")
        frame.locator("#save summary").click()
        with page.expect_download() as download:
            frame.locator("[data-save=txt]").click()
        assert "Speaker 1: Hello." in download.value.path().read_text()
        page.evaluate("history.back()")
        expect(page.locator("#drop")).to_be_visible()
