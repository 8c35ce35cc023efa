"""Audio in and out. Inside talkover all audio is float32 at 16 kHz."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

RATE = 16_000

Samples: TypeAlias = NDArray[np.float32]
