import os
import subprocess
import sys

DOWNLOAD = """
from talkover.progress import silent
from talkover.recognition.hub import download
print(download("openai/whisper-tiny", ["*config.json"], silent).joinpath("config.json").read_text())
"""


def test_a_timeout_that_means_never_still_downloads(tmp_path):
    """Several files, since the client minds the timeout only when it opens further connections."""
    never = dict.fromkeys(["HF_HUB_ETAG_TIMEOUT", "HF_HUB_DOWNLOAD_TIMEOUT"], "999999999")
    environment = os.environ | never | {"HF_HUB_CACHE": str(tmp_path)}
    done = subprocess.run([sys.executable, "-c", DOWNLOAD], env=environment, capture_output=True, text=True)
    assert '"model_type": "whisper"' in done.stdout, done.stderr
