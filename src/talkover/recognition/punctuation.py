"""At times Whisper writes a whole window without punctuation, and its sentences cannot be told apart."""

from difflib import SequenceMatcher

LEAST_WORDS = 20
MARKS = ".,?!¿¡।،؟"


def is_unpunctuated(text: str) -> bool:
    return len(text.split()) >= LEAST_WORDS and all(word == _bare(word) for word in text.split()[:-1])


def punctuated_like(text: str, model: str) -> str:
    """The words of `text`, with the marks and capitals that they have in `model`."""
    words, marked = text.split(), model.split()
    bare = [[_bare(word).casefold() for word in each] for each in (words, marked)]
    for here, there, count in SequenceMatcher(None, bare[0], bare[1], autojunk=False).get_matching_blocks():
        for n, other in enumerate(marked[there : there + count], here):
            words[n] = other if words[n].islower() else other.replace(_bare(other), _bare(words[n]), 1)
    return " ".join(words)


def _bare(word: str) -> str:
    return word.strip(MARKS)
