"""unidiff as a parser for `hunkit fuzz compare --parser` and `hunkit bench --against`."""

import sys

from unidiff.errors import UnidiffParseError
from unidiff.patch import PatchSet

try:
    for file in PatchSet(sys.stdin.buffer.read().decode()):
        print(file.added, file.removed, file.path, sep="\t")
except UnidiffParseError as refusal:
    sys.exit(str(refusal))
