import os
import subprocess
import sys

PROGRAM = """
import sys
import talkover
talkover.separate(sys.argv[1], method="none")
from huggingface_hub.utils import build_hf_headers
print(build_hf_headers()["user-agent"])
"""


def test_no_dependency_prepares_a_report_for_its_makers(examples, tmp_path):
    """ONNX Runtime queues its reports in the home folder, beside a number for the machine."""
    fresh = {name: os.environ[name] for name in ("PATH", "PYTHONPATH", "SYSTEMROOT") if name in os.environ}
    fresh |= dict.fromkeys(["HOME", "LOCALAPPDATA"], str(tmp_path))
    command = [sys.executable, "-c", PROGRAM, examples / "host.opus"]
    told_to_hub = subprocess.run(command, env=fresh, capture_output=True, text=True, check=True).stdout
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == []
    assert ("python/" in told_to_hub, "torch/" in told_to_hub) == (True, False)
