"""The manual's examples run, and its links lead somewhere. Whisper is tiny and adaptation is off, for speed."""

import re
import shlex
import shutil
from functools import partial
from pathlib import Path

import pytest

from talkover import Settings
from talkover.cli import app

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *ROOT.glob("src/talkover/weights/*.md")]
QUICK = {"transcribe": ["--model=tiny", "--no-adapt"], "separate": ["--no-adapt"]}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


def commands(page):
    lines = (line.removeprefix("./run ") for block in blocks(page, "sh") for line in block.splitlines())
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("talkover ")]


@pytest.mark.parametrize("name", ["guide", "reference", "formats"])
def test_the_examples_run(name, cli, examples, tmp_path, monkeypatch):
    shutil.copytree(examples, tmp_path / "examples")
    shutil.copy(examples / "interview.opus", tmp_path / "talk.mp3")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("talkover.pipeline.Settings", partial(Settings, model="tiny", adapt=False))
    page = ROOT / "docs" / f"{name}.md"
    for command in commands(page):
        if "--separated" in command:
            assert cli("separate", "talk.mp3", "--no-adapt", "-o", "voices")[0] == 0
        status, out, err = cli(*command, *QUICK.get(command[0], []))
        assert (status, err) == (0, ""), command
        assert out or "remove" in command
    for block in blocks(page, "python"):
        exec(block, {})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_command_parses_and_every_link_resolves(page):
    for command in commands(page):
        app.parse_args(command, exit_on_error=False)
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]
