"""Read the JSpeech Grammar Format. Tags and weights are accepted, and have no effect."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from talkover.errors import TalkoverError
from talkover.recognition.hmm.expressions import Choice, Expression, Reference, Repeat, Series, Token, optional
from talkover.recognition.hmm.lexicon import words_in

SIGNS = re.compile(r"^\s*(?:#JSGF|(?:public\s*)?<[^<>\s]+>\s*=)", re.IGNORECASE | re.MULTILINE)
LEXEME = re.compile(
    r"""(?P<skipped>\s+|//[^\n]*|/\*.*?\*/|\#JSGF[^;\n]*;?|\{(?:\\.|[^\\}])*\}|/\s*[\d.][\d.ef+-]*\s*/)
    |(?P<rule><[^<>\s]+>)
    |(?P<text>"(?:\\.|[^\\"\n])*"|[^\s;=|*+<>()\[\]{}/"]+)
    |(?P<sign>.)""",
    re.VERBOSE | re.DOTALL | re.IGNORECASE,
)
BRACKETS = {"(": ")", "[": "]"}


class Lexeme(NamedTuple):
    kind: str
    text: str
    line: int


def is_jsgf(text: str) -> bool:
    return bool(SIGNS.search(text))


def parse_jsgf(text: str, path: Path) -> tuple[Expression, dict[str, Expression]]:
    """The choice among the public rules, and all rules by name."""
    return _Parser(text, path).grammar()


def _lexemes(text: str) -> Iterator[Lexeme]:
    line = last = 1
    for match in LEXEME.finditer(text):
        if match.lastgroup != "skipped":
            yield Lexeme(str(match.lastgroup), match[0], last := line)
        line += match[0].count("\n")
    yield Lexeme("end", "", last)


class _Parser:
    def __init__(self, text: str, path: Path) -> None:
        self.path, self.prefixes = path, [""]
        self.rest = _lexemes(text)
        self.ahead = next(self.rest)

    def grammar(self) -> tuple[Expression, dict[str, Expression]]:
        rules: dict[str, Expression] = {"NULL": Series(()), "VOID": Choice(())}
        public = []
        if self._took("grammar"):
            name = self._take("text", "the grammar's name").text
            self.prefixes = [f"{name}.", f"{name.rpartition('.')[2]}.", ""]
            self._expect(";")
        while self.ahead.kind != "end":
            if self.ahead.text.lower() == "import":
                raise self._error("import is not supported; copy the rules into this file")
            is_public, rule = self._took("public"), self._reference()
            if rule.rule in rules:
                raise TalkoverError(f"{self.path}, line {rule.line}: <{rule.rule}> is already defined")
            self._expect("=")
            rules[rule.rule] = self._choice()
            self._expect(";")
            public += [rule] * is_public
        if not public:
            raise TalkoverError(f"{self.path}: this grammar matches nothing, since no rule is public")
        return Choice(tuple(public)), rules

    def _choice(self) -> Expression:
        options = [self._series()]
        while self._took("|"):
            options.append(self._series())
        return Choice(tuple(options))

    def _series(self) -> Expression:
        parts = [self._repeated()]
        while self.ahead.kind in ("text", "rule") or self.ahead.text in BRACKETS:
            parts.append(self._repeated())
        return Series(tuple(parts))

    def _repeated(self) -> Expression:
        body = self._item()
        while (sign := self.ahead.text) in ("*", "+"):
            self._expect(sign)
            body = Repeat(body) if sign == "+" else optional(Repeat(body))
        return body

    def _item(self) -> Expression:
        if self.ahead.kind == "rule":
            return self._reference()
        if (bracket := self.ahead.text) in BRACKETS:
            self._expect(bracket)
            body = self._choice()
            self._expect(BRACKETS[bracket])
            return body if bracket == "(" else optional(body)
        _, text, line = self._take("text", "a word")
        return Series(tuple(Token(word, line) for word in words_in(text)))

    def _reference(self) -> Reference:
        _, text, line = self._take("rule", "a <rule>")
        prefix = next(prefix for prefix in self.prefixes if text[1:].startswith(prefix))
        return Reference(text[1 + len(prefix) : -1], line)

    def _take(self, kind: str, wanted: str) -> Lexeme:
        if self.ahead.kind != kind:
            raise self._unexpected(wanted)
        taken, self.ahead = self.ahead, next(self.rest)
        return taken

    def _took(self, text: str) -> bool:
        if found := self.ahead.text.lower() == text:
            self.ahead = next(self.rest)
        return found

    def _expect(self, text: str) -> None:
        if not self._took(text):
            raise self._unexpected(repr(text))

    def _unexpected(self, wanted: str) -> TalkoverError:
        return self._error(f"expected {wanted}, found {repr(self.ahead.text) if self.ahead.text else 'the end'}")

    def _error(self, problem: str) -> TalkoverError:
        return TalkoverError(f"{self.path}, line {self.ahead.line}: {problem}")
