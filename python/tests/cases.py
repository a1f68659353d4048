"""Reads the pages in tests/cases, whose README has the format."""

import re
import shlex
from dataclasses import dataclass, field
from pathlib import Path

FOLDER = Path(__file__).parents[2] / "tests/cases"
PART = re.compile(
    r"^## (?P<name>.+)$"
    r"|^(?P<label>Run|Before|After|Removed|Refused):? `(?P<quoted>.*)`(?P<kind>.*)"
    r"(?:\n\n(?P<marks>`{3,})\w*\n(?P<text>(?:.*\n)*?)(?P=marks)$)?",
    re.MULTILINE,
)


@dataclass
class Case:
    name: str
    arguments: list = field(default_factory=list)
    reply: bytes = b""
    before: dict = field(default_factory=dict)
    changes: dict = field(default_factory=dict)
    errors: list = field(default_factory=list)


def bytes_of(pictured):
    def byte(piece):
        return bytes([int(piece[1:3], 16) if len(piece) > 1 else ord(piece) - ord("␀")])

    pieces = re.split("(\u2039..\u203a|[␀-␠])", pictured.removesuffix("∎\n"))
    return b"".join(byte(piece) if index % 2 else piece.encode() for index, piece in enumerate(pieces))


def of_suite(suite):
    """A file is its bytes, with the words after its name, such as `, executable:`."""
    cases = []
    for part in PART.finditer((FOLDER / f"{suite}.md").read_text(encoding="utf-8")):
        if part["name"]:
            cases.append(Case(f"{suite}::{part['name']}"))
            continue
        case, quoted = cases[-1], part["quoted"]
        if part["label"] == "Run":
            case.arguments, case.reply = shlex.split(quoted)[1:], bytes_of(part["text"])
        elif part["label"] == "Refused":
            case.errors = quoted.split("`, `")
        else:
            files = case.before if part["label"] == "Before" else case.changes
            files[bytes_of(quoted).decode()] = None if part["text"] is None else (bytes_of(part["text"]), part["kind"])
    return cases


def every():
    return [case for page in sorted(FOLDER.glob("*.md")) if page.stem != "README" for case in of_suite(page.stem)]
