import numpy as np
import pytest

from talkover.audio.read import read_audio
from training.pool import Speaker, write_pool


@pytest.fixture(scope="session")
def pool(examples, tmp_path_factory):
    speech = [read_audio(examples / f"{name}.opus") for name in ("host", "guest")]
    speakers = [Speaker("librispeech", str(n), len(speech[n % 2]), 100 + n) for n in range(60)]
    speakers = [s for s in speakers if s.held_out][:2] + [s for s in speakers if not s.held_out][:5]
    audio = [(s, speech[int(s.name) % 2] / speech[int(s.name) % 2].std()) for s in speakers]
    hiss = np.random.default_rng(0).standard_normal(80_000, np.float32)
    backgrounds = [(Speaker(corpus, "hiss", len(hiss), 100), hiss) for corpus in ("noise", "music")]
    write_pool(folder := tmp_path_factory.mktemp("pool"), audio + backgrounds)
    return folder
