import re
import subprocess
import sys
from pathlib import Path


def test_the_guide_runs_from_top_to_bottom():
    page = (Path(__file__).parents[2] / "docs/python.md").read_text("utf-8")
    blocks = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    assert len(blocks) >= 4
    subprocess.run([sys.executable, "-c", "\n".join(blocks)], check=True)
