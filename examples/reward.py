"""A reward function: a patch earns its reward only if it applies within the limits."""

import hunkit

LIMITS: hunkit.Limits = {"max_files_changed": 1, "max_lines_changed": 30, "allow_tests_edit": False}


def rewards(completions: list[str], files: list[dict[str, str]]) -> list[float]:
    """1 for a clean patch, a quarter less for each kind of warning, and 0 for one that is refused."""
    scores = []
    for report in hunkit.lint_many(completions, files, limits=LIMITS, error=["no_change", "elided_code"]):
        warnings = {problem["code"] for problem in report["diagnostics"] if problem["severity"] == "warning"}
        scores.append(max(0.25, 1 - len(warnings) / 4) if report["ok"] else 0.0)
    return scores


if __name__ == "__main__":
    clean = "--- a/a.py\n+++ b/a.py\n@@ -1 +1 @@\n-x = 1\n+x = 2\n"
    samples = [clean, clean + "+y = 3\n", clean.replace("x = 1", "x = 9"), "I cannot fix this."]
    print(rewards(samples, [{"a.py": "x = 1\n"}] * len(samples)))
