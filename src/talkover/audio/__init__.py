"""Audio in and out. Inside talkover all audio is float32 at 16 kHz."""

import numpy as np
from numpy.typing import NDArray

RATE = 16_000

type Samples = NDArray[np.float32]
