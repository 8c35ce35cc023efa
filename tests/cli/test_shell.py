import shutil
import subprocess
import sys
from importlib.metadata import version

import pytest

from talkover.cli import app


def test_version(cli):
    assert cli("--version") == (0, f"{version('talkover')}\n", "")


def test_whispers_spellings():
    line = "transcribe a.wav --output_dir d --output_format srt --initial_prompt Hi --min_speakers 2 --max_speakers=3"
    given = app.parse_args(line.split())[1].arguments
    assert (str(given["output_dir"]), list(given["format"])) == ("d", ["srt"])
    settings = given["settings"]
    assert (settings.initial_prompt, settings.min_speakers, settings.max_speakers) == ("Hi", 2, 3)


@pytest.mark.parametrize("flag", [["--hf_token", "secret"], ["--hf_token=secret"]])
def test_a_flag_that_has_no_use_here_gets_advice(cli, flag):
    advice = "talkover: there is no --hf_token here: no model needs a token, so leave it out\n"
    assert cli("transcribe", "a.wav", *flag) == (2, "", advice)


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
@pytest.mark.parametrize(("typed", "offered"), [("tra", "transcribe"), ("transcribe --max-sp", "--max-speakers")])
def test_bash_completes(cli, typed, offered):
    script = f"""{cli("completion", "bash")[1]}
        COMP_LINE="talkover {typed}"; COMP_POINT=${{#COMP_LINE}}; COMP_WORDS=($COMP_LINE)
        COMP_CWORD={typed.count(" ") + 1}
        $(complete -p talkover | sed 's/.*-F \\([^ ]*\\).*/\\1/'); echo "${{COMPREPLY[@]}}"
    """
    assert subprocess.run(["bash"], input=script, capture_output=True, text=True).stdout.split() == [offered]


def test_help_imports_nothing_heavy():
    code = "import sys, talkover.cli as c; c.run(['serve', '--help']); c.run(['--help']); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"numpy", "torch", "av", "fastapi", "jinja2", "ray"} & set(loaded.splitlines()[-1].split())
