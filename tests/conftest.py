import os
from pathlib import Path

import pytest
from hypothesis import settings

from talkover.cli import run

os.environ["OMP_NUM_THREADS"] = "1"  # two processes share the cores; PyTorch reads this once, as it is imported
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def own_store(tmp_path_factory, monkeypatch):
    """No test sees the developer's voices, or another test's."""
    folder = tmp_path_factory.mktemp("store")
    monkeypatch.setenv("TALKOVER_VOICES", str(folder / "voices"))
    monkeypatch.setenv("TALKOVER_FITTED", str(folder / "fitted"))
    return folder


@pytest.fixture(scope="session")
def corpora():
    if not os.environ.get("TALKOVER_CORPORA"):
        pytest.skip("needs real speech: set TALKOVER_CORPORA (see docs/contributing.md)")
    return Path(os.environ["TALKOVER_CORPORA"]).resolve()


@pytest.fixture(scope="session")
def examples():
    """Synthetic speech that is always there: host.opus, guest.opus, interview.opus and interview.reference.json."""
    return Path(__file__).parent.parent / "examples"


@pytest.fixture
def cli(capsys):
    """Run the command line in this process, and return its exit status, standard output and standard error."""

    def call(*arguments):
        return run([str(argument) for argument in arguments]), *capsys.readouterr()

    return call
