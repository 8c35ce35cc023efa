"""The parsers that we wrote, on good files with random damage. Each reads the file, or refuses it in one line."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from talkover import TalkoverError, read_transcript
from talkover.recognition.hmm.grammar import read_grammar
from talkover.recognition.hmm.lexicon import Lexicon

SEGLST = """[{"session_id": "a", "speaker": "b", "start_time": 0, "end_time": 1.5, "words": "one", "overlapped": true,
"word_times": [{"word": "one", "start_time": 0, "end_time": 1, "confidence": 0.5}]}]"""
JSGF = "#JSGF V1.0;\ngrammar g;\npublic <a> = (go | /2/ stop) [now] <b>+ {tag};\n<b> = one | two* ; // note\n"
PARSERS = {
    "a.json": (read_transcript, SEGLST),
    "a.stm": (read_transcript, ";; note\na 1 b 0.0 1.5 <o,f0> one two\na 1 c 1.0 2.0 three\n"),
    "a.rttm": (read_transcript, "SPEAKER a 1 0.0 1.5 <NA> <NA> b <NA> <NA>\n"),
    "a.jsgf": (lambda path: read_grammar(path, Lexicon()), JSGF),
    "a.txt": (lambda path: read_grammar(path, Lexicon()), "go now\nstop 2\n"),
    "a.dict": (Lexicon.read, "niner N AY1 N ER\nniner(2) N AY N # note\n"),
}
SCRAPS = [
    *'[]{}()<>|*+;=:,"/\\#-. \n\0é²',
    "",
    "null",
    "true",
    "1e999",
    "nan",
    "-1",
    "[]",
    "{}",
    "<a>",
    "<b>",
    "9" * 400,
]
EDITS = st.lists(st.tuples(st.integers(0, 999), st.integers(0, 6), st.sampled_from(SCRAPS)), max_size=3)


@pytest.mark.parametrize("name", PARSERS)
def test_a_damaged_file_is_read_or_refused_in_one_line(name, tmp_path):
    (parse, good), path = PARSERS[name], tmp_path / name
    path.write_text(good, encoding="utf-8")
    assert parse(path)

    @settings(max_examples=300)
    @given(EDITS)
    def check(edits):
        text = good
        for place, length, scrap in edits:
            at = place % (len(text) + 1)
            text = text[:at] + scrap + text[at + length :]
        path.write_text(text, encoding="utf-8")
        try:
            parse(path)
        except TalkoverError as error:
            assert name in str(error)
            assert "\n" not in str(error)

    check()
