"""The exception for a refused patch."""

from ._types import Diagnostic, Report


class PatchError(ValueError):
    """A patch was refused, and nothing changed. `str(error)` is the text to send to the model."""

    def __init__(self, feedback: str, report: Report) -> None:
        # Pickling rebuilds an exception from its `args`, so both go there.
        super().__init__(feedback, report)
        self.feedback = feedback
        self.report = report

    def __str__(self) -> str:
        return self.feedback

    @property
    def diagnostics(self) -> list[Diagnostic]:
        """Every problem that was found."""
        return self.report["diagnostics"]
