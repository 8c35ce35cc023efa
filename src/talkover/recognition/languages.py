"""Which language a passage is in. Told the wrong one, Whisper translates or skips, and gives no sign of it."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from itertools import pairwise

from talkover.audio import RATE
from talkover.audio.spans import Span
from talkover.resume import finish, finished, packed, unpacked

type Chances = Mapping[str, float]  # by language

# What a language needs that the voice has not spoken yet. A strong accent reaches odds of nearly 20.
SURE, ODDS, SHORTEST = 0.75, 30, RATE
AT_FIRST = 10 * RATE  # each voice counts as having spoken this much of the main language
SURE_OF_PHRASE, SHORTEST_PHRASE = 0.85, RATE * 3 // 2


class Languages:
    """What has been heard of one recording so far, also by an interrupted run. Lengths are in samples."""

    def __init__(self) -> None:
        votes, spoken = unpacked(earlier) if (earlier := finished("languages")) else ({}, {})
        self._votes: Counter[str] = Counter(votes)
        self._spoken = defaultdict(Counter[str], {voice: Counter(own) for voice, own in spoken.items()})

    def keep(self) -> None:
        finish("languages", packed([self._votes, self._spoken]))

    @property
    def main(self) -> str | None:
        return max(self._votes, key=self._votes.__getitem__, default=None)

    def vote(self, chances: Chances, length: int) -> None:
        self._votes[_likeliest(chances)] += round(max(chances.values()) * length)

    def choose(self, voice: str, chances: Chances, length: int) -> str:
        """Weigh the chances by what this voice has surely spoken."""
        spoken, guess = self._spoken[voice] + Counter({str(self.main): AT_FIRST}), _likeliest(chances)
        sure = chances[guess] > SURE and length >= SHORTEST
        odds = {one: (spoken[one] / spoken.total()) ** 0.5 + 1 / ODDS for one in [*spoken, *[guess] * sure]}
        language = max(odds, key=lambda one: chances[one] * odds[one])
        if sure and language == guess:
            self._spoken[voice][language] += length
        return language

    def changes(self, voice: str, language: str, phrases: Mapping[Span, Chances]) -> list[int]:
        """The pauses at which to cut a passage in `language`, if some of its phrases are surely in another."""
        heard = [language]
        for phrase, chances in phrases.items():
            guess = _likeliest(chances)
            if guess != language and chances[guess] > SURE_OF_PHRASE and phrase.length >= SHORTEST_PHRASE:
                self._spoken[voice][guess] += phrase.length
                heard.append(guess)
        labels = {phrase: max(heard, key=chances.__getitem__) for phrase, chances in phrases.items()}
        return [
            (one.end + following.start) // 2 for one, following in pairwise(phrases) if labels[one] != labels[following]
        ]


def _likeliest(chances: Chances) -> str:
    return max(chances, key=chances.__getitem__)
