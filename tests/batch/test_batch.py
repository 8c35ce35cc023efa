import io
import json
import shutil
from pathlib import Path

import pytest

import talkover
from talkover.audio.read import read_audio

QUICK = ["--model", "tiny", "--no-adapt"]


def record(**files):
    """in__a_wav="words" makes in/a.wav."""
    for name, text in files.items():
        path = Path(".".join(name.replace("__", "/").rsplit("_", 1)))
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text if text in ("bad", "crash", "interrupt") or ":" in text else f"A: {text}")


def texts(folder="out"):
    return {
        path.relative_to(folder).as_posix(): path.read_text().split(": ")[1].strip()
        for path in Path(folder).rglob("*.txt")
    }


def test_a_folder_is_mirrored_and_bad_files_stop_nothing(cli, heard):
    record(in__a_wav="bad", in__b_wav="crash", in__c_wav="one", in__deep__c_mp3="two", in__notes_md="no")
    status, out, err = cli("transcribe", "gone.wav", "in", "in/c.wav", "-o", "out")
    assert (status, texts()) == (1, {"c.txt": "one", "deep/c.txt": "two"})
    assert out.split() == ["out/c.txt", "out/deep/c.txt"]
    assert err.splitlines() == [
        "talkover: gone.wav: No such file or directory",
        "talkover: in/a.wav: not audio",
        "talkover: in/b.wav: MemoryError: full",
        "talkover: 2 done, 3 failed",
    ]


def test_without_a_folder_each_text_has_a_heading(cli, heard):
    record(a_wav="one", b_wav="bad", c_wav="two")
    status, out, _ = cli("transcribe", "a.wav", "b.wav", "c.wav")
    assert (status, out.splitlines()[::2]) == (1, ["==> a.wav <==", "==> c.wav <=="])


def test_a_rerun_does_only_what_is_left(cli, heard):
    record(in__a_wav="one", in__b_wav="interrupt", in__c_wav="three")
    assert cli("transcribe", "in", "-o", "out")[0] == 130
    record(in__b_wav="two")
    Path("out/a.txt").write_text("A: corrected")
    assert cli("transcribe", "in", "-o", "out")[::2] == (0, "talkover: 1 already finished, 2 done\n")
    Path("out/b.txt").unlink()
    record(in__c_wav="THREE")
    heard.clear()
    cli("transcribe", "in", "-o", "out")
    assert heard == ["b.wav", "c.wav"]
    cli("transcribe", "in", "-o", "out", "-f", "txt,srt")
    assert texts() == {"a.txt": "corrected", "b.txt": "two", "c.txt": "THREE"}
    assert len(list(Path("out").glob("*.srt"))) == 3


def test_a_moved_archive_is_still_finished(cli, heard):
    record(in__a_wav="one")
    cli("transcribe", "in", "-o", "out")
    Path("in").rename("moved")
    assert cli("transcribe", "moved", "-o", "out")[1:] == ("out/a.txt\n", "talkover: 1 already finished\n")


def test_settings_and_voices_are_part_of_what_is_finished(cli, heard, examples):
    def redone(*options):
        heard.clear()
        assert cli("transcribe", "a.wav", "-o", "out", *options)[0] == 0
        return bool(heard)

    record(a_wav="one")
    assert [redone(), redone(), redone("--model", "small"), redone("--language", "de"), redone()] == [1, 0, 0, 1, 1]
    shutil.copy(examples / "host.opus", "sample.opus")
    assert [redone("--voice", "A=sample.opus"), redone("--voice", "A=sample.opus")] == [1, 0]
    shutil.copy(examples / "guest.opus", "sample.opus")
    assert [redone("--voice", "A=sample.opus"), redone("--voice", "B=sample.opus"), redone()] == [1, 1, 1]
    talkover.enroll("Host", examples / "host.opus")
    assert [redone(), redone(), redone("--no-stored-voices")] == [1, 0, 1]
    talkover.remove_voice("Host")
    assert not redone("--no-stored-voices")


def test_a_run_that_dies_among_its_files_leaves_nothing_marked_finished(cli, heard):
    record(a_wav="one")
    cli("transcribe", "a.wav", "-o", "out")
    Path("out/a.srt").mkdir()
    assert cli("transcribe", "a.wav", "-o", "out", "-f", "txt,srt", "--language", "de")[0] == 1
    heard.clear()
    cli("transcribe", "a.wav", "-o", "out")
    assert heard == ["a.wav"]


def test_a_name_that_looks_like_json_is_still_a_name(cli, heard):
    record(**{"[2024]__a_wav": "one", "2024__a_wav": "two"})
    cli("transcribe", "[2024]", "-o", "out")
    assert texts() == {"a.txt": "one"}


def test_one_stem_never_overwrites(cli, heard):
    record(x__t_wav="one", y__t_wav="two", y__T_mp3="three", y__u_wav="four")
    Path("y/u.wav").rename("y/x-t.wav")
    cli("transcribe", "x/t.wav", "y", "-o", "out", "-f", "txt,json")
    expected = {"x-t-2.txt": "one", "y-t.txt": "two", "T-mp3.txt": "three", "x-t.txt": "four"}
    assert texts() == expected
    assert json.loads(Path("out/y-t.json").read_text())[0]["session_id"] == "y-t"
    assert cli("transcribe", "y/t.wav", "-o", "out")[1] == "out/y-t.txt\n"
    assert (len(heard), texts()) == (4, expected)


def test_nor_in_separate_runs(cli, heard, monkeypatch):
    record(x__t_wav="one", y__t_wav="two")
    for path in ("x/t.wav", "y/t.wav"):
        cli("transcribe", path, "-o", "out")
    for words in (b"A: three", b"A: four", b"A: three"):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(words)))
        cli("transcribe", "-", "-o", "out")
    assert texts() == {"t.txt": "one", "y-t.txt": "two", "audio.txt": "three", "audio-2.txt": "four"}


def test_nor_through_a_longer_suffix(cli, heard):
    record(**{"t_wav": "one", "t.whisperx_wav": "two"})
    status, _, err = cli("transcribe", "t.wav", "t.whisperx.wav", "-o", "out", "-f", "json,whisperx")
    assert (status, "was written for t.wav" in err) == (1, True)
    assert json.loads(Path("out/t.whisperx.json").read_text())["segments"][0]["text"] == "one"


def test_a_damaged_receipt_costs_no_file(cli, heard):
    record(a_wav="one")
    cli("transcribe", "a.wav", "-o", "out")
    next(Path("out/.talkover").iterdir()).write_text("{")
    record(a_wav="two")
    cli("transcribe", "a.wav", "-o", "out")
    assert sorted(texts().values()) == ["one", "two"]


def test_the_file_of_a_speaker_who_is_gone_goes_too(cli, heard):
    for text in ("A: one\n../B: two", "A: one"):
        record(a_wav=text)
        out = cli("transcribe", "a.wav", "-o", "out", "-f", "ctm")[1]
        assert sorted(out.split()) == sorted(map(str, Path("out").glob("*.ctm")))
    assert out == "out/a.A.ctm\n"


def test_no_input_is_overwritten(cli, heard, examples):
    record(a_wav="one", b_wav="two", b_txt="a recording with an odd name")
    shutil.copy(examples / "host.opus", "a.host.flac")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    for arguments in (
        ["separate", "a.wav", "--voice", "host=a.host.flac"],
        ["transcribe", "a.wav", "b.txt", "-o", "."],
    ):
        status, _, err = cli(*arguments)
        assert (status, "is an input and would be overwritten" in err) == (1, True)
    assert (heard, {path: path.read_bytes() for path in Path().iterdir()}) == ([], before)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["-f", "docx"], "no such format"),
        (["-f", "srt,vtt"], "several formats need --output-dir"),
        (["-f", "ctm"], "needs --output-dir"),
        (["b.wav", "-f", "json"], "several recordings as json need --output-dir"),
        (["-o", "b.wav"], "cannot write in b.wav"),
        (["-o", "out", "--method", "magic"], "no such method"),
        (["-o", "out", "--voice", "Nobody"], "no stored voice"),
        (["--ray", "local"], "--ray needs --output-dir"),
        (["--ray-workers", "2"], "goes with --ray"),
    ],
)
def test_bad_options_are_refused_before_any_work(cli, heard, options, cause):
    record(a_wav="one", b_wav="two")
    status, out, err = cli("transcribe", "a.wav", *options)
    assert (status, out, heard, len(err.splitlines())) == (1, "", [], 1)
    assert cause in err


def test_a_bad_model_is_reported_once(cli, examples, tmp_path):
    status, _, err = cli("transcribe", examples, "--model", "no such", "-o", tmp_path)
    assert (status, len(err.splitlines()), list(tmp_path.iterdir())) == (1, 1, [])


def test_real_speech_in_every_format(cli, examples, tmp_path):
    voices = [f"--voice={name}={examples / name}.opus" for name in ("host", "guest")]
    (tmp_path / "empty.wav").touch()
    recordings = [tmp_path / "empty.wav", examples / "interview.opus"]
    status, out, err = cli(
        "transcribe", *recordings, *voices, *QUICK, "--output_format", "all", "--output_dir", tmp_path
    )
    assert (status, len(out.splitlines()), "empty.wav: the file is empty" in err) == (1, 14, True)
    assert "<v host>Welcome back" in (tmp_path / "interview.vtt").read_text()
    assert "200,000" in (tmp_path / "interview.host.ctm").read_text().split()
    assert (tmp_path / "interview.html").read_text().count('type="application/octet-stream" data-track') == 3
    cli("convert", tmp_path / "interview.json", "-f", "all", "-o", tmp_path / "again")
    for path in (tmp_path / "again").iterdir():
        assert path.suffix == ".html" or path.read_bytes() == (tmp_path / path.name).read_bytes(), path.name


def test_separated_voices_are_not_taken_for_recordings(cli, examples, tmp_path):
    shutil.copy(examples / "interview.opus", tmp_path)
    arguments = ["separate", tmp_path, *(f"--voice={name}={examples / name}.opus" for name in ("host", "guest"))]
    status, out, _ = cli(*arguments, "--no-adapt", "-o", tmp_path)
    assert (status, sorted(Path(line).name for line in out.splitlines())) == (
        0,
        ["interview.guest.flac", "interview.host.flac"],
    )
    assert len(read_audio(tmp_path / "interview.host.flac")) == len(read_audio(examples / "interview.opus"))
    assert cli(*arguments, "--no-adapt", "-o", tmp_path) == (0, out, "talkover: 1 already finished\n")
