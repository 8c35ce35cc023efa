"""Turn off what dependencies report to their makers. Each reads its switch once, as it is imported."""

import os

os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")
