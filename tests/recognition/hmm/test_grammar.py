import re
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from talkover.errors import TalkoverError
from talkover.recognition.hmm.grammar import read_grammar
from talkover.recognition.hmm.lexicon import Lexicon, words_in


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("grammar") / "commands"

    def call(text):
        path.write_bytes(text.encode())
        return read_grammar(path, Lexicon())

    return call


def sentences(grammar, longest, state=0):
    found = {""} if state in grammar.accepting else set()
    for word, reached in grammar.following[state].items() if longest else ():
        found |= {f"{word} {rest}".strip() for rest in sentences(grammar, longest - 1, reached)}
    return found


def test_a_list_saved_on_windows_in_capitals_equals_a_clean_one(read):
    clean = read("gear up\ngear down\ndon't land\n")
    assert sentences(clean, 3) == {"gear up", "gear down", "don't land"}
    assert read("\ufeff\r\n# Landing\r\nGEAR UP.\r\n\r\n  Gear,\tDown! \r\nDON’T LAND\r\ngear up") == clean


def test_jsgf_with_rules_comments_tags_and_weights(read):
    grammar = read("""#JSGF V1.0 UTF-8 en;
        grammar com.example.deck; // a comment
        /* another; <of> two
           lines */
        public <order> = [please] (/2/ Open {o} | /0.5/ "shut down") <deck.thing> | never <VOID>;
        public <count> = one <NULL> [<count>];
        <thing> = doors;
        <unused> = nothing;""")
    orders = {f"{please}{verb} doors" for please in ("", "please ") for verb in ("open", "shut down")}
    assert sentences(grammar, 4) == orders | {" ".join(["one"] * n) for n in range(1, 5)}


def _grown(inner):
    return st.one_of(
        st.tuples(inner, inner).map(lambda two: (f"{two[0][0]} {two[1][0]}", two[0][1] + two[1][1])),
        st.tuples(inner, inner).map(lambda two: (f"({two[0][0]} | {two[1][0]})", f"({two[0][1]}|{two[1][1]})")),
        inner.map(lambda one: (f"[{one[0]}]", f"({one[1]})?")),
        st.tuples(inner, st.sampled_from("*+")).map(lambda one: (f"({one[0][0]}){one[1]}", f"({one[0][1]}){one[1]}")),
    )


@given(st.recursive(st.sampled_from([(letter, letter) for letter in "abc"]), _grown, max_leaves=6))
def test_jsgf_matches_what_the_same_regular_expression_does(read, expression):
    jsgf, pattern = expression
    tried = (letters for length in range(1, 5) for letters in product("abc", repeat=length))
    expected = {" ".join(letters) for letters in tried if re.fullmatch(pattern, "".join(letters))}
    assert sentences(read(f"public <s> = {jsgf};"), 4) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("up\n\nflaps zorblat", "line 3: 'zorblat' has no pronunciation"),
        ("climb to 250", "'250' has no pronunciation"),
        ("up & down", "'&' has no pronunciation"),
        ("gear (up | down)", "line 1: '|' belongs in JSGF"),
        ("\r\n\r\n", "matches nothing"),
        ("#JSGF V1.0;\n<a> = up;", "matches nothing, since no rule is public"),
        ("public <a> = up <VOID>;", "matches nothing"),
        ("public <a> = up <a>;", "matches nothing"),
        ("public <a> = <NULL>;", "matches nothing"),
        ("#JSGF V1.0;\npublic <a> = (up | down;", "line 2: expected ')', found ';'"),
        ("public <a> = up\n\n", "line 1: expected ';', found the end"),
        ("public <a> = up | ;", "expected a word"),
        ("public <a> = up;\n<a> = down;", "line 2: <a> is already defined"),
        ("\npublic <a> = <b>;", "line 2: there is no rule <b>"),
        ("public <a> = <a> up | up;", "<a> may refer to itself only at its end"),
        ("#JSGF V1.0;\nimport <other.*>;", "line 2: import is not supported"),
        (f"public <a> = {'(' * 2000}up{')' * 2000};", "nested too deeply"),
        ("public <0> = <1>;<40> = up;" + "".join(f"<{n}> = <{n + 1}> <{n + 1}>;" for n in range(1, 40)), "limit"),
        ("public <s> = (a | b)* a" + " (a | b)" * 30 + ";", "past the limit of 20,000 words"),
    ],
    ids=lambda text: text[:25],
)
def test_a_bad_grammar_gets_one_line_with_the_cause(read, text, message):
    with pytest.raises(TalkoverError, match=f"^[^\n]*commands[^\n]*{re.escape(message)}[^\n]*$"):
        read(text)


@pytest.mark.parametrize(
    ("word", "expected"),
    [
        ("zero", ["Z IH R OW", "Z IY R OW"]),
        ("7", ["S EH V AH N"]),
        ("flap's", ["F L AE P S"]),
        ("gear-up", ["G IH R AH P"]),
        ("-7", []),
        ("zorblat", []),
    ],
)
def test_pronunciations(word, expected):
    assert words_in(word) == [word]
    assert [" ".join(way) for way in Lexicon().pronounce(word)] == expected


def test_the_users_pronunciations_come_first(tmp_path):
    (path := tmp_path / "more.dict").write_bytes(
        b"\xef\xbb\xbf;;; ours\r\nNINER  N AY1 N ER0\r\n\r\nthree(2) t r iy # ICAO"
    )
    lexicon = Lexicon.read(path)
    assert lexicon.pronounce("niner")[0] == ("N", "AY", "N", "ER")
    assert lexicon.pronounce("three") == [("T", "R", "IY"), ("TH", "R", "IY")]


@pytest.mark.parametrize(
    ("text", "message"), [("\nfife F AI F", "line 2: 'AI' is not"), ("fife", "line 1: 'fife' needs")]
)
def test_a_bad_pronunciation_names_its_line(tmp_path, text, message):
    (path := tmp_path / "more.dict").write_text(text)
    with pytest.raises(TalkoverError, match=message):
        Lexicon.read(path)
