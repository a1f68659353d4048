"""Times three blocks on a 500-line file beside aider: python benches/aider_peer.py PATH/editblock_coder.py.

Get that file with `pip install --no-deps --target DIR aider-chat`. Only it is loaded, and aider is never started.
"""

import importlib.util
import random
import sys
from types import ModuleType
from unittest.mock import MagicMock

import hunkit
from python_peers import code_line, race


def load(path: str) -> ModuleType:
    for name in ("aider", "aider.dump", "aider.coders", "aider.coders.base_coder", "aider.coders.editblock_prompts"):
        sys.modules[name] = MagicMock(Coder=object)
    spec = importlib.util.spec_from_file_location("aider.coders.editblock_coder", path)
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def main() -> None:
    editblock, rng, cases = load(sys.argv[1]), random.Random(1), []
    for _ in range(200):
        lines, reply = [f"{code_line(rng)}\n" for _ in range(500)], ""
        for at in (83, 250, 416):
            above, below = "".join(lines[at - 3 : at]), "".join(lines[at + 1 : at + 4])
            block = f"<<<<<<< SEARCH\n{above}{lines[at]}{below}=======\n{above}changed\n{below}>>>>>>> REPLACE\n"
            reply += f"a.py\n```python\n{block}```\n\n"
        cases.append((reply, "".join(lines)))

    def ours(reply: str, text: str) -> str | None:
        return hunkit.apply(reply, {"a.py": text}).changes["a.py"]

    def theirs(reply: str, text: str) -> str:
        for _, old, new in editblock.find_original_update_blocks(reply, valid_fnames=["a.py"]):
            text = editblock.replace_most_similar_chunk(text, old, new)
        return text

    assert all(ours(*case) == theirs(*case) for case in cases)
    race("three blocks, against aider's", lambda: [ours(*c) for c in cases], lambda: [theirs(*c) for c in cases], 15)


if __name__ == "__main__":
    main()
