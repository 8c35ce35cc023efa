import hashlib
import shutil
from pathlib import Path

import numpy as np
import pytest
from scipy.io import wavfile

import talkover
from talkover import TalkoverError, TalkoverWarning
from talkover.voices.fitted import fitted
from talkover.voices.gather import gather_voices
from talkover.voices.store import load_voice


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*.zip")}


def test_a_stored_voice_equals_its_sample_words_included(examples):
    talkover.enroll("Zoë / host", examples / "host.opus")
    stored, given = load_voice("Zoe\u0308 / host"), gather_voices({"host": examples / "host.opus"})[0]
    np.testing.assert_array_equal(stored.clips[0].samples, given.clips[0].samples)
    assert stored.clips[0].words.startswith("Good evening, and thank you")
    assert stored.digest == given.digest


def test_a_voice_in_the_first_format_opens(own_store):
    shutil.copytree(Path(__file__).parent.parent / "data" / "voices-format-1", own_store / "voices")
    (clip,) = load_voice("Zoë").clips
    assert clip.words == "Good evening"
    assert hashlib.sha256(clip.samples.tobytes()).hexdigest().startswith("a24363b4af74718a")


def test_enrolling_again_adds_and_replace_replaces(examples):
    talkover.enroll("a", examples / "host.opus")
    assert talkover.enroll("a", examples / "host.opus").clips == 1
    assert talkover.enroll("a", examples / "guest.opus").clips == 2
    assert talkover.enroll("a", examples / "guest.opus", replace=True).clips == 1


def test_bad_samples_change_nothing(examples, own_store, tmp_path):
    talkover.enroll("a", examples / "host.opus")
    before = contents(own_store)
    wavfile.write(tmp_path / "hiss.wav", 16_000, np.random.default_rng(0).normal(0, 0.05, 64_000))
    for name, path, cause in [
        ("a", tmp_path / "hiss.wav", "no speech"),
        ("a", tmp_path / "missing.wav", "No such file"),
        ("b", examples / "host.opus", "same sample"),
        ("two\nlines", examples / "guest.opus", "one line"),
    ]:
        with pytest.raises(TalkoverError, match=cause):
            talkover.enroll(name, path, replace=True)
    assert contents(own_store) == before


def test_a_full_disk_leaves_the_voice_whole(examples, own_store, monkeypatch):
    talkover.enroll("a", examples / "host.opus")
    before = contents(own_store)

    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(TalkoverError, match="No space left"):
        talkover.enroll("a", examples / "guest.opus")
    assert contents(own_store) == before
    assert not list(own_store.rglob("*.part"))


def test_voices_and_their_models_are_private_and_go_together(examples, own_store):
    for name in ("host", "guest"):
        talkover.enroll(name, examples / f"{name}.opus")
    host, guest = gather_voices(["host", "guest"])
    for kind, voices in [("both", [host, guest]), ("guest", [guest])]:
        fitted(kind, voices, 1, lambda: {"x": np.ones(3)})
    kept = [*own_store.iterdir(), *own_store.rglob("*.zip"), *own_store.rglob("*.safetensors")]
    assert [path.stat().st_mode & 0o077 for path in kept] == [0] * 6
    talkover.remove_voice("host")
    assert [voice.name for voice in talkover.list_voices()] == ["guest"]
    assert [path.name.split("-")[0] for path in (own_store / "fitted").iterdir()] == ["guest"]


def test_a_model_is_fitted_once_and_again_if_damaged(examples, own_store):
    voices, calls = gather_voices({"host": examples / "host.opus"}), []

    def fit():
        calls.append(1)
        return {"x": np.arange(99.0)}

    fitted("kind", voices, 1, fit)
    fitted("kind", voices, 1, fit)
    assert len(calls) == 1
    (entry,) = (own_store / "fitted").iterdir()
    entry.write_bytes(entry.read_bytes()[:-1] + b"\x01")
    np.testing.assert_array_equal(fitted("kind", voices, 1, fit)["x"], np.arange(99.0))
    assert len(calls) == 2


def test_one_damaged_voice_hides_no_other(examples, own_store):
    for name in ("host", "guest"):
        talkover.enroll(name, examples / f"{name}.opus")
    next((own_store / "voices").glob("host*")).write_bytes(b"PK")
    with pytest.warns(TalkoverWarning, match="cannot be read"):
        assert [voice.name for voice in talkover.list_voices()] == ["guest"]


@pytest.mark.parametrize("listing", ["my clip HELLO THERE\n", "\ufeffMy Clip.opus\tHELLO  THERE \r\n\r\n"])
def test_words_are_read_as_people_save_them(examples, tmp_path, listing):
    shutil.copy(examples / "host.opus", tmp_path / "my clip.opus")
    (tmp_path / "a.trans.txt").write_bytes(listing.encode())
    assert gather_voices({"a": tmp_path})[0].clips[0].words == "HELLO THERE"


def test_a_mistyped_name_in_a_listing_is_reported_but_a_deleted_clip_is_not(examples, tmp_path, recwarn):
    shutil.copy(examples / "host.opus", tmp_path / "take-01.opus")
    (tmp_path / "a.trans.txt").write_text("take-00 DELETED\ntake-01 HELLO\n")
    gather_voices({"a": tmp_path})
    assert not recwarn
    (tmp_path / "a.trans.txt").write_text("\ntake01 HELLO\n")
    with pytest.warns(TalkoverWarning, match=r"line 2 names no clip, and take-01\.opus has no words"):
        gather_voices({"a": tmp_path})


def test_a_speaker_is_enrolled_only_from_where_they_talk_alone(examples):
    reference = examples / "interview.reference.json"
    talkover.enroll_speaker("Ada", examples / "interview.opus", reference, "host")
    assert [clip.words[:12] for clip in load_voice("Ada").clips] == ["Welcome back"]
    with pytest.raises(TalkoverError, match="no speaker 'Speaker 3'; it has host, guest"):
        talkover.enroll_speaker("Ada", examples / "interview.opus", reference, "Speaker 3")
