from dataclasses import dataclass

import av
import numpy as np
import pytest
from av.stream import Disposition

from talkover import TalkoverError, TalkoverWarning
from talkover.audio import RATE
from talkover.audio.decode import decode_blocks

pytestmark = pytest.mark.filterwarnings("error::talkover.TalkoverWarning")


@dataclass
class Tone:
    hz: int
    codec: str = "aac"
    layout: str = "mono"
    rate: int = 48_000
    start: int = 0
    seconds: int = 2
    language: str = "und"
    flags: int = 0


def decoded(path, *tones):
    """A video with a track for each tone, as (channels, samples)."""
    with av.open(path, "w") as container:
        pictures = container.add_stream("mpeg4", rate=5, width=16, height=16)
        streams = [container.add_stream(tone.codec, rate=tone.rate, layout=tone.layout) for tone in tones]
        for tone, stream in zip(tones, streams, strict=True):
            stream.metadata["language"], stream.disposition = tone.language, tone.flags
        container.mux(pictures.encode(av.VideoFrame(16, 16, "yuv420p")) + pictures.encode(None))
        for tone, stream in zip(tones, streams, strict=True):
            wave = 0.3 * np.sin(2 * np.pi * tone.hz * np.arange(tone.seconds * tone.rate) / tone.rate)
            frame = av.AudioFrame.from_ndarray(np.float32([wave.repeat(stream.cctx.channels)]), "flt", tone.layout)
            frame.sample_rate, frame.pts = tone.rate, tone.start * tone.rate
            container.mux(stream.encode(frame) + stream.encode(None))
    return np.concatenate(list(decode_blocks(path)), axis=1)


def pitches(channels, second=0):
    """Of the middle half of that second, and zero for silence."""
    part = channels[:, second * RATE + RATE // 4 :][:, : RATE // 2]
    return [2 * int(np.abs(np.fft.rfft(one)).argmax()) if one.std() > 0.01 else 0 for one in part]


@pytest.mark.parametrize("name", ["a.mkv", "a.mp4", "a.mov"])
def test_tracks_that_were_recorded_together_become_channels(tmp_path, name):
    channels = decoded(tmp_path / name, Tone(300, layout="stereo", language="eng"), Tone(500, rate=44_100))
    assert pitches(channels) == [300, 300, 500]
    assert channels.shape[1] == pytest.approx(2 * RATE, abs=RATE / 10)


def test_a_track_that_starts_late_or_ends_early_keeps_its_time(tmp_path):
    channels = decoded(tmp_path / "a.mkv", Tone(300), Tone(500, start=1, seconds=12))
    assert [pitches(channels, second) for second in (0, 1, 2, 12)] == [[300, 0], [300, 500], [0, 500], [0, 500]]


@pytest.mark.parametrize(
    "version", [{"language": "deu"}, {"flags": Disposition.comment}, {"codec": "flac"}, {"layout": "5.1"}], ids=str
)
def test_another_version_of_the_sound_is_left_out_with_a_warning(tmp_path, version):
    with pytest.warns(TalkoverWarning, match="audio track 2 is left out"):
        channels = decoded(tmp_path / "a.mkv", Tone(300, language="eng"), Tone(500, **version))
    assert pitches(channels) == [300]


def test_the_version_that_a_player_would_play_is_read(tmp_path):
    tones = Tone(300, language="deu"), Tone(500, language="eng", flags=Disposition.default), Tone(700, language="fra")
    with pytest.warns(TalkoverWarning, match="audio tracks 1, 3 are left out.* of track 2"):
        assert pitches(decoded(tmp_path / "a.mkv", *tones)) == [500]


def test_the_limit_on_channels_counts_every_track(tmp_path):
    with pytest.raises(TalkoverError, match="18 channels is past the limit"):
        decoded(tmp_path / "a.mkv", *[Tone(300, "flac", "stereo", seconds=1)] * 9)
