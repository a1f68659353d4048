"""whatthepatch as a parser for `hunkit fuzz compare --parser` and `hunkit bench --against`."""

import re
import sys

import whatthepatch
from whatthepatch.exceptions import WhatThePatchException

try:
    for file in whatthepatch.parse_patch(sys.stdin.buffer.read().decode()):
        changes, header = file.changes or [], file.header
        path = header and (header.old_path if header.new_path == "/dev/null" else header.new_path)
        # It takes git's prefix off only where there is an `index` line.
        path = path and re.sub("^[ab]/", "", path)
        print(sum(line.old is None for line in changes), sum(line.new is None for line in changes), path, sep="\t")
except WhatThePatchException as refusal:
    sys.exit(str(refusal))
