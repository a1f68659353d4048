"""Keeps the rows of a data set whose patch is valid and small, and cleans those patches."""

import hunkit
from datasets import Dataset, disable_progress_bars


def clean(row: dict[str, str]) -> dict[str, str | bool]:
    try:
        return {"patch": hunkit.fix(row["patch"], limits={"max_lines_changed": 2}).text, "keep": True}
    except hunkit.PatchError:
        return {"patch": row["patch"], "keep": False}


if __name__ == "__main__":
    disable_progress_bars()
    fenced = "Here:\n```diff\n--- a/a.py\n+++ b/a.py\n@@ -1,5 +1,5 @@\n-x = 1\n+x = 2\n```\n"
    rows = Dataset.from_dict({"patch": [fenced, fenced.replace("+x", "+y\n+x"), "No patch.", fenced]})
    kept = rows.map(clean, num_proc=2).filter(lambda row: row["keep"])
    print(f"kept {len(kept)} of {len(rows)}")
    print(kept[0]["patch"], end="")
