"""A grammar as it is written, whichever its format."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Token:
    word: str
    line: int


@dataclass(frozen=True)
class Reference:
    rule: str
    line: int


@dataclass(frozen=True)
class Series:
    parts: tuple[Expression, ...]  # with none, it matches silence


@dataclass(frozen=True)
class Choice:
    options: tuple[Expression, ...]  # with none, it matches nothing


@dataclass(frozen=True)
class Repeat:
    body: Expression  # once or more


type Expression = Token | Reference | Series | Choice | Repeat


def optional(body: Expression) -> Expression:
    return Choice((body, Series(())))
