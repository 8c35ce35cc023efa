"""The command line: thin shells over the public API. Commands import what is heavy only when they run."""

import os
import sys
import warnings
from collections.abc import Sequence
from typing import Literal

from cyclopts import App, CycloptsError, Parameter, UnknownOptionError

from talkover.cli import convert, evaluate, recordings, serve, voices
from talkover.cli.console import tell
from talkover.cli.interrupt import INTERRUPTED, exit_promptly_on_interrupt
from talkover.cli.whisper_flags import advice_on
from talkover.errors import TalkoverError, TalkoverWarning

app = App(
    name="talkover",
    help="Write down what each person said, also while they talk over each other.",
    help_format="plaintext",
    default_parameter=Parameter(negative_iterable=(), json_list=False),  # or a folder "[2024]" is read as "2024"
    result_action="return_value",
    suppress_keyboard_interrupt=False,
)


def completion(shell: Literal["bash", "zsh", "fish"], /) -> None:
    """Print the script that completes talkover's commands and options in a shell."""
    print(app.generate_completion(shell=shell))


COMMANDS = (
    *(recordings.transcribe, recordings.separate, convert.convert, voices.enroll, voices.app),
    *(serve.serve, evaluate.mix, evaluate.score, completion),
)
for command in COMMANDS:
    app.command(command)


def run(arguments: Sequence[str]) -> int:
    """The exit status: 0, 1 for bad input, 2 for a bad command line, 130 after Ctrl-C."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("always", TalkoverWarning)
            warnings.showwarning = lambda message, *_, **__: tell(f"warning: {message}")
            return app(arguments, exit_on_error=False, print_error=False) or 0
    except UnknownOptionError as error:
        tell(advice_on(error.token.keyword or error.token.value) or str(error))
        return 2
    except CycloptsError as error:
        tell(str(error))
        return 2
    except TalkoverError as error:
        tell(str(error))
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python complains again as it exits
    except OSError as error:
        tell(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except KeyboardInterrupt:
        return INTERRUPTED
    return 1


def main() -> None:
    sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")  # type: ignore[union-attr]
    exit_promptly_on_interrupt()
    sys.exit(run(sys.argv[1:]))
