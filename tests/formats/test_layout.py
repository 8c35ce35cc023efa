from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from talkover.formats.page.layout import blocks_of, overlaps_of
from talkover.transcript import Segment


def test_paragraphs_and_columns():
    plan = [("A", 0, 2), ("A", 2, 4), ("A", 4, 8), ("B", 6, 9), ("A", 8.9, 12), ("A", 20, 21)]
    segments = [Segment(*one, "x") for one in plan]
    starts = [{name: [one.start for one in own] for name, own in block.items()} for block in blocks_of(segments)]
    assert starts == [{"A": [0, 2]}, {"A": [4], "B": [6]}, {"A": [8.9]}, {"A": [20]}]
    assert overlaps_of(segments) == [(6, 8)]


@given(st.lists(st.tuples(st.sampled_from("ABC"), st.integers(0, 60), st.integers(1, 15)), max_size=20))
def test_overlaps_equal_a_count_of_each_second(plan):
    segments = sorted((Segment(name, at, at + length, "x") for name, at, length in plan), key=lambda one: one.start)
    crowded = {t for t in range(80) if len({one.speaker for one in segments if one.start <= t < one.end}) > 1}
    found = overlaps_of(segments)
    assert {t for start, end in found for t in range(start, end)} == crowded
    assert all(earlier[1] < later[0] for earlier, later in pairwise(found))
    assert sum(len(own) for block in blocks_of(segments) for own in block.values()) == len(segments)
