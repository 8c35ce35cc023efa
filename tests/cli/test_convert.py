import shutil

import pytest


@pytest.fixture
def saved(examples, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "other").mkdir()
    for name in ("talk.json", "other/talk.json"):
        shutil.copy(examples / "interview.reference.json", name)
    return tmp_path / "talk.json"


def test_a_reference_without_word_times_becomes_captions(cli, saved):
    status, out, _ = cli("convert", saved, "--format", "SRT")
    assert status == 0
    assert out.startswith("1\n00:00:00,300 --> ")
    assert "host: Welcome back." in out


def test_a_page_gets_its_audio_and_voices(cli, saved, examples):
    for name in ("host", "guest"):
        shutil.copy(examples / f"{name}.opus", f"other/interview.{name}.flac")
    audio = ["--audio", examples / "interview.opus"]
    pages = [cli("convert", saved, "-f", "html", *more)[1] for more in ([], audio, [*audio, "--separated", "other"])]
    assert [page.count('type="application/octet-stream" data-track') for page in pages] == [0, 1, 3]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["-f", "srt,json", "-o", "."], "is an input and would be overwritten"),
        (["other/talk.json", "-o", "."], "would both become talk.txt"),
        (["gone.json", "-o", "."], "gone.json: No such file"),
        (["--audio", "a.wav"], "--audio goes with --format html"),
    ],
)
def test_a_refusal_writes_nothing(cli, saved, arguments, cause):
    status, _, err = cli("convert", "talk.json", *arguments)
    assert (status, cause in err) == (1, True)
    assert sorted(path.name for path in saved.parent.iterdir()) == ["other", "talk.json"]
