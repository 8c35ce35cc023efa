"""What may be said, as a deterministic automaton over words."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from talkover.errors import TalkoverError
from talkover.files import read_text
from talkover.recognition.hmm.expressions import Choice, Expression, Reference, Repeat, Series, Token
from talkover.recognition.hmm.jsgf import is_jsgf, parse_jsgf
from talkover.recognition.hmm.lexicon import Lexicon, words_in

MAX_WORDS = 20_000  # with every rule written out
MAX_STEPS = 100 * MAX_WORDS
START, END = 0, 1


@dataclass(frozen=True)
class Grammar:
    following: Sequence[Mapping[str, int]]  # for each state, where each word leads; none leads back to state 0
    accepting: frozenset[int]

    @classmethod
    def of_sentence(cls, words: Sequence[str]) -> Grammar:
        return cls([*({word: n} for n, word in enumerate(words, 1)), {}], frozenset({len(words)}))

    @property
    def words(self) -> list[str]:
        return sorted({word for onward in self.following for word in onward})


def read_grammar(path: Path, lexicon: Lexicon) -> Grammar:
    """From a list of phrases, one a line, or from JSGF."""
    text = read_text(path)
    try:
        root, rules = parse_jsgf(text, path) if is_jsgf(text) else (_phrases(text, path), {})
        automaton = _Automaton(path, rules, lexicon)
        automaton.add(root, START, END, {})
    except RecursionError as error:
        raise TalkoverError(f"{path}: this grammar is nested too deeply") from error
    grammar = automaton.deterministic()
    if not grammar.following[0]:
        raise TalkoverError(f"{path}: this grammar matches nothing")
    return grammar


def _phrases(text: str, path: Path) -> Expression:
    phrases = []
    for number, line in enumerate(text.splitlines(), 1):
        if line.lstrip().startswith("#"):
            continue
        if signs := [sign for sign in "|[]<>" if sign in line]:
            raise TalkoverError(f"{path}, line {number}: {signs[0]!r} belongs in JSGF; a list has one phrase a line")
        phrases.append(Series(tuple(Token(word, number) for word in words_in(line))))
    return Choice(tuple(phrases))


class _Automaton:
    """Thompson's construction, then the subset construction."""

    def __init__(self, path: Path, rules: Mapping[str, Expression], lexicon: Lexicon) -> None:
        self.path, self.rules, self.lexicon = path, rules, lexicon
        self.spoken: dict[int, list[tuple[str, int]]] = defaultdict(list)
        self.free: dict[int, list[int]] = defaultdict(list)
        self.states, self.words, self.steps = 2, 0, 0

    def add(self, expression: Expression, start: int, end: int, within: Mapping[str, tuple[int, int]]) -> None:
        """`within` holds the ends of the rules that are being written out."""
        self._spend(steps=4)
        match expression:
            case Token(word, line):
                self._spend(words=1)
                if not self.lexicon.pronounce(word):
                    raise self._error(line, f"{word!r} has no pronunciation; spell it out, or give --pronunciations")
                self.spoken[start].append((word, end))
            case Series(()):
                self.free[start].append(end)
            case Series(parts):
                joints = [start, *(self._state() for _ in parts[1:]), end]
                for n, part in enumerate(parts):
                    self.add(part, joints[n], joints[n + 1], within)
            case Choice(options):
                for option in options:
                    self.add(option, start, end, within)
            case Repeat(body):
                first, last = self._state(), self._state()
                self.free[start].append(first)
                self.free[last] += [first, end]
                self.add(body, first, last, within)
            case Reference(rule, line) if rule in within:
                if within[rule][1] != end:
                    raise self._error(line, f"<{rule}> may refer to itself only at its end")
                self.free[start].append(within[rule][0])
            case Reference(rule, line):
                if rule not in self.rules:
                    raise self._error(line, f"there is no rule <{rule}>")
                self.free[start].append(first := self._state())
                self.add(self.rules[rule], first, end, {**within, rule: (first, end)})

    def deterministic(self) -> Grammar:
        live, self.words = self._live(), 0
        subsets = [self._reached([START], self.free)]  # START keeps it apart from every later subset
        numbers: dict[frozenset[int], int] = {}
        following = []
        for subset in subsets:  # which grows as it is read
            ends = defaultdict(list)
            for word, end in (arc for state in sorted(subset) for arc in self.spoken.get(state, ())):
                self._spend(steps=1)
                if end in live:
                    ends[word].append(end)
            self._spend(words=len(ends))
            onward = {}
            for word, states in ends.items():
                key = frozenset(one for one in self._reached(states, self.free) if one == END or one in self.spoken)
                if (number := numbers.setdefault(key, len(subsets))) == len(subsets):
                    subsets.append(key)
                onward[word] = number
            following.append(onward)
        return Grammar(following, frozenset(n for n, subset in enumerate(subsets) if n and END in subset))

    def _live(self) -> frozenset[int]:
        """The states from which a sentence can be finished."""
        before = defaultdict(list)
        for start in range(self.states):
            for end in (*self.free.get(start, ()), *(end for _, end in self.spoken.get(start, ()))):
                before[end].append(start)
        return self._reached([END], before)

    def _reached(self, states: Iterable[int], arcs: Mapping[int, list[int]]) -> frozenset[int]:
        seen, waiting = set(), list(states)
        while waiting:
            self._spend(steps=1)
            if (state := waiting.pop()) not in seen:
                seen.add(state)
                waiting += arcs.get(state, ())
        return frozenset(seen)

    def _state(self) -> int:
        self.states += 1
        return self.states - 1

    def _spend(self, words: int = 0, steps: int = 0) -> None:
        self.words, self.steps = self.words + words, self.steps + steps
        if self.words > MAX_WORDS or self.steps > MAX_STEPS:
            raise TalkoverError(f"{self.path}: written out, this grammar is past the limit of {MAX_WORDS:,} words")

    def _error(self, line: int, problem: str) -> TalkoverError:
        return TalkoverError(f"{self.path}, line {line}: {problem}")
