"""What the Lark grammar generates, hunkit's parser accepts."""

import random
import re
import subprocess
import sys

import hunkit
import lark

PIECES = [
    "a",
    "dir/b.py",
    " ",
    "\t",
    "\r",
    "é",
    "\\",
    "@@",
    "...",
    "*** End Patch",
    " ***",
    "-1 +1",
    "+",
    "```",
    "\x1b[m",
    "\xa0",
]


def generate(parser, symbol, rng):
    if not symbol.is_term:
        rule = rng.choice([rule for rule in parser.rules if rule.origin == symbol])
        return "".join(generate(parser, part, rng) for part in rule.expansion)
    pattern = parser.get_terminal(symbol.name).pattern
    if pattern.type == "str":
        return pattern.value
    while True:
        text = "".join(rng.choices(PIECES, k=rng.randrange(1, 4)))
        if re.fullmatch(pattern.to_regexp(), text):
            return text


def test_every_generated_patch_parses_without_an_error():
    parser = lark.Lark(subprocess.check_output([sys.executable, "-m", "hunkit", "grammar", "lark"], text=True))
    rng, operations = random.Random(1), set()
    for index in range(3000):
        patch = generate(parser, lark.grammar.NonTerminal("start"), rng)
        if index < 50:
            parser.parse(patch)
        tree = hunkit.parse(patch)
        assert [problem for problem in tree["diagnostics"] if problem["severity"] == "error"] == [], patch
        assert len(tree["files"]) == len(re.findall(r"\n\*\*\* \w+ File: ", patch)), patch
        operations |= {file["op"] for file in tree["files"]}
    assert operations == {"add", "delete", "update", "move"}
