import io
import struct

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.io import wavfile
from scipy.signal import chirp, correlate

from talkover import TalkoverError, TalkoverWarning
from talkover.audio import RATE
from talkover.audio.endings import Ending, inspect_ending
from talkover.audio.read import audio_files, read_audio
from talkover.audio.recording import Recording


def sweep(rate, seconds=3):
    """The same sound at any rate, and unlike any shifted copy of itself."""
    time = np.arange(rate * seconds) / rate
    return (0.3 * chirp(time, 150, seconds, 3000) * (1.2 + np.sin(7 * time)) / 2).astype(np.float32)


def encode(path, codec, rate=48_000, layout="mono", gains=(1,), seconds=3, start=0, video=False, **options):
    with av.open(path, "w", options=options) as container:
        stream = container.add_stream(codec, rate=rate, layout=layout)
        if video:
            pictures = container.add_stream("mpeg4", rate=5, width=16, height=16)
            for _ in range(20):
                container.mux(pictures.encode(av.VideoFrame(16, 16, "yuv420p")))
            container.mux(pictures.encode(None))
        samples = np.outer(sweep(rate, seconds), gains).astype(np.float32).reshape(1, -1)
        frame = av.AudioFrame.from_ndarray(samples, "flt", layout)
        frame.sample_rate, frame.pts = rate, start * rate
        container.mux(stream.encode(frame) + stream.encode(None))
    return path


def lag_and_likeness(samples, seconds=3):
    wanted = sweep(RATE, seconds)
    match = np.abs(correlate(samples, wanted)) / np.linalg.norm(samples) / np.linalg.norm(wanted)
    return (match.argmax() - len(wanted) + 1) / RATE, match.max()


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("a.wav", "pcm_u8", {"rate": 8000}),
        ("a.WAV", "pcm_s24le", {"rate": 96_000}),
        ("a.wav", "pcm_f64le", {"rate": 44_100}),
        ("a.wav", "pcm_mulaw", {"rate": 8000}),
        ("rf64.wav", "pcm_s16le", {"rf64": "always"}),
        ("café = 1: b.flac", "flac", {}),
        ("a.mp3", "libmp3lame", {"rate": 44_100}),
        ("a.m4a", "aac", {}),
        ("a.opus", "libopus", {}),
        ("no duration.webm", "libopus", {"live": "1"}),
        ("right only.wav", "pcm_s16le", {"layout": "stereo", "gains": (0, 1)}),
        ("opposed.wav", "pcm_s16le", {"layout": "stereo", "gains": (1, -1)}),
        ("centre.wav", "pcm_s16le", {"layout": "5.1", "gains": (0, 0, 1, 0, 0, 0)}),
    ],
)
def test_every_ordinary_file_gives_the_same_sound_at_the_same_time(tmp_path, name, codec, options):
    lag, likeness = lag_and_likeness(Recording.open(encode(tmp_path / name, codec, **options)).mono.read())
    assert abs(lag) < 0.01
    assert likeness > 0.9


def test_audio_that_starts_late_in_a_video_keeps_its_time(tmp_path):
    samples = read_audio(encode(tmp_path / "a.mkv", "flac", start=1, video=True))
    assert lag_and_likeness(samples)[0] == pytest.approx(1, abs=0.01)


def test_a_tag_in_a_windows_encoding_makes_no_difference(tmp_path):
    path = encode(tmp_path / "a.wav", "pcm_s16le")
    clean = read_audio(path)
    assert b"Lavf" in path.read_bytes()  # the writer's name, in a tag
    path.write_bytes(path.read_bytes().replace(b"Lavf", "Café".encode("cp1252"), 1))
    assert np.array_equal(read_audio(path), clean)


def test_level_and_offset_make_no_difference():
    plain, quiet = (Recording.open(sweep(RATE) * gain + offset).mono.read() for gain, offset in [(1, 0), (0.01, 0.2)])
    np.testing.assert_allclose(quiet, plain, atol=1e-4)


@pytest.mark.parametrize("stated", [0, 1000, 0xFFFF_FFFF])
def test_a_wrong_length_in_a_wav_header_loses_nothing(tmp_path, stated):
    wavfile.write(path := tmp_path / "a.wav", RATE, (sweep(RATE) * 32767).astype(np.int16))
    data = bytearray(path.read_bytes())
    struct.pack_into("<I", data, 40, stated)
    path.write_bytes(data)
    assert len(read_audio(path)) == 3 * RATE


@pytest.mark.parametrize(
    ("name", "codec"),
    [("a.wav", "pcm_s16le"), ("a.flac", "flac"), ("a.mp3", "libmp3lame"), ("a.m4a", "aac"), ("a.opus", "libopus")],
)
@pytest.mark.filterwarnings("ignore::talkover.TalkoverWarning")
def test_a_cut_off_file_is_refused(tmp_path, name, codec):
    path = encode(tmp_path / name, codec, seconds=8)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(TalkoverError, match="cut off"):
        read_audio(path)


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("a.wav", "pcm_s16le", {"rf64": "always"}),
        ("a.w64", "pcm_s16le", {}),
        ("a.mkv", "aac", {"video": True}),
        ("a.caf", "pcm_s16le", {}),
        ("a.au", "pcm_mulaw", {}),
        ("a.avi", "pcm_s16le", {"video": True}),
    ],
)
def test_a_cut_off_file_is_refused_where_only_its_size_shows_it(tmp_path, name, codec, options):
    path = encode(tmp_path / name, codec, seconds=8, **options)
    assert len(read_audio(path)) == pytest.approx(8 * RATE, abs=RATE / 10)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(TalkoverError, match=r"cut off after 4\.\d s"):
        read_audio(path)


@pytest.mark.parametrize("stated", [0, 48_000, 2**32 - 1, 2**62])
def test_a_wrong_length_in_an_rf64_header_loses_nothing(tmp_path, stated):
    path = encode(tmp_path / "a.wav", "pcm_s16le", rf64="always")
    data = path.read_bytes()
    path.write_bytes(data[:20] + struct.pack("<QQQ", stated, stated, stated // 2) + data[44:])
    assert len(read_audio(path)) == 3 * RATE


@pytest.mark.parametrize("stated", [0, 8, 48_008])
def test_a_wrong_length_in_an_aiff_header_loses_nothing(tmp_path, stated):
    path = encode(tmp_path / "a.aiff", "pcm_s16be")
    whole, data = read_audio(path), bytearray(path.read_bytes())
    frames, audio = data.index(b"COMM") + 10, data.index(b"SSND") + 4
    for place, value in {4: audio + stated - 4, frames: max(stated - 8, 0) // 2, audio: stated}.items():
        struct.pack_into(">I", data, place, value)
    path.write_bytes(data)
    np.testing.assert_array_equal(read_audio(path), whole)


@pytest.mark.parametrize(("name", "codec"), [("a.opus", "libopus"), ("a.flac", "flac"), ("a.webm", "libopus")])
def test_files_joined_end_to_end_are_read_whole(tmp_path, name, codec):
    path = encode(tmp_path / name, codec)
    path.write_bytes(2 * path.read_bytes())
    assert len(read_audio(path)) == pytest.approx(6 * RATE, abs=RATE / 10)


@pytest.mark.parametrize(
    ("name", "codec"), [("a.wav", "pcm_s16le"), ("a.w64", "pcm_s16le"), ("a.aiff", "pcm_s16be"), ("a.m4a", "aac")]
)
def test_joined_files_are_refused_where_all_but_the_first_would_be_lost(tmp_path, name, codec):
    path = encode(tmp_path / name, codec)
    path.write_bytes(2 * path.read_bytes())
    with pytest.raises(TalkoverError, match="joined end to end"):
        read_audio(path)


def test_a_cut_off_file_can_be_accepted(tmp_path):
    path = encode(tmp_path / "a.wav", "pcm_s16le")
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.warns(TalkoverWarning, match="cut off after 1.5 s"):
        assert Recording.open(path, accept_cut_off=True).seconds == pytest.approx(1.5, abs=0.01)


@pytest.mark.parametrize(("name", "codec"), [("a.flac", "flac"), ("a.opus", "libopus"), ("a.m4a", "aac")])
def test_damage_is_reported_and_later_times_stay_right(tmp_path, name, codec):
    path = encode(tmp_path / name, codec, seconds=8)
    data = bytearray(path.read_bytes())
    data[len(data) * 2 // 5 : len(data) // 2] = b"\x55" * (len(data) // 2 - len(data) * 2 // 5)
    path.write_bytes(data)
    with pytest.warns(TalkoverWarning, match=r"damaged or missing audio at [234]\.\d s"):
        samples = read_audio(path)
    samples[: 6 * RATE] = 0
    assert abs(lag_and_likeness(samples, 8)[0]) < 0.01


@pytest.mark.parametrize(("content", "cause"), [(None, "No such file"), (b"", "empty"), (b"my notes\n" * 99, "audio")])
def test_what_is_not_audio_is_named(tmp_path, content, cause):
    if content is not None:
        (tmp_path / "a.wav").write_bytes(content)
    with pytest.raises(TalkoverError, match=rf"a\.wav: .*{cause}"):
        read_audio(tmp_path / "a.wav")


@pytest.mark.parametrize(
    "playlist",
    [
        "ffconcat version 1.0\nfile real.wav\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:3\n#EXTINF:3,\nreal.wav\n#EXT-X-ENDLIST\n",
    ],
)
def test_a_playlist_posing_as_audio_opens_no_other_file(tmp_path, monkeypatch, playlist):
    monkeypatch.chdir(tmp_path)
    encode(tmp_path / "real.wav", "pcm_s16le")
    (tmp_path / "a.mp3").write_text(playlist)
    with pytest.raises(TalkoverError):
        read_audio(tmp_path / "a.mp3")


def test_an_open_file_reads_like_its_path(tmp_path):
    path = encode(tmp_path / "a.m4a", "aac")
    np.testing.assert_array_equal(
        Recording.open(io.BytesIO(path.read_bytes())).mono.read(), Recording.open(path).mono.read()
    )


def test_a_folder_gives_only_its_audio(tmp_path):
    for name in [".DS_Store", "._a.wav", "notes.txt", "a.WAV", "b.mp3"]:
        (tmp_path / name).touch()
    assert [path.name for path in audio_files(tmp_path)] == ["a.WAV", "b.mp3"]


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("a.wav", "pcm_s16le", {}),
        ("a.wav", "pcm_s16le", {"rf64": "always"}),
        ("a.aiff", "pcm_s16be", {}),
        ("a.m4a", "aac", {}),
        ("a.webm", "libopus", {}),
        ("a.opus", "libopus", {}),
        ("a.caf", "pcm_s16le", {}),
        ("a.au", "pcm_mulaw", {}),
        ("a.avi", "pcm_s16le", {}),
    ],
)
def test_any_damage_to_a_header_gets_a_verdict_on_the_ending(tmp_path, name, codec, options):
    path = encode(tmp_path / name, codec, rate=8000, seconds=1, **options)
    whole = path.read_bytes()

    @given(st.integers(0, 100), st.binary(max_size=8) | st.just(b"\xff" * 8), st.integers(1, 120) | st.none())
    def check(at, scrap, kept):
        size = path.write_bytes((whole[:at] + scrap + whole[at + len(scrap) :])[:kept])
        with path.open("rb") as file:
            verdict = inspect_ending(file, size)
        assert verdict in Ending if path.read_bytes() != whole else verdict is Ending.AS_STATED

    check()
