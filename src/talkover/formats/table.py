"""Tab-separated values: Whisper's three columns, in milliseconds as it has them, and the speaker."""

import csv
import io

from talkover.formats.timing import milliseconds
from talkover.transcript import Transcript

FORMULA_STARTS = tuple("=+-@")


def to_tsv(transcript: Transcript) -> str:
    text = io.StringIO()
    table = csv.writer(text, csv.excel_tab, lineterminator="\n")
    table.writerow(["start", "end", "speaker", "text"])
    for one in transcript.segments:
        table.writerow([milliseconds(one.start), milliseconds(one.end), _cell(one.speaker), _cell(one.text)])
    return text.getvalue()


def _cell(text: str) -> str:
    return f"'{text}" if text.startswith(FORMULA_STARTS) else text
