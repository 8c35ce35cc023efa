"""Measurements on disk, one JSON line each, so that a run can stop at any time and go on later."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from talkover.files import read_text, write_text


class Results:
    def __init__(self, path: Path) -> None:
        self.path = path
        lines = read_text(path).splitlines() if path.exists() else []
        self.known: dict[tuple[Any, ...], Any] = {tuple(key): value for key, value in map(json.loads, lines)}

    def get(self, key: tuple[Any, ...], measure: Callable[[], Any] | None) -> Any:
        """What is stored under `key`. If nothing is, what `measure` gives, or None without it."""
        if key not in self.known and measure:
            self.known[key] = measure()
            write_text(self.path, "".join(json.dumps(item) + "\n" for item in self.known.items()))
        return self.known.get(key)
