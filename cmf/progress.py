"""The state of a long task, for a progress bar or a job's file to show."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


@dataclass
class Progress:
    on_change: Callable[["Progress"], None] = lambda progress: None
    subject: str = ""  # the part of a larger task that the stages belong to
    stage: str = "Starting"
    done: float = 0
    total: float | None = None
    losses: list[float] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    _passing: set[str] = field(default_factory=set)
    _seconds: dict[str, float] = field(default_factory=dict)
    _stage_started: float = field(default_factory=time.perf_counter)

    def restart(self, subject: str) -> None:
        self.subject, self.losses = subject, []
        self.begin("Starting")
        self._seconds = {}

    def begin(self, stage: str, total: float | None = None) -> None:
        self._seconds = self.seconds()
        self.stage, self.done, self.total, self._stage_started = stage, 0, total, time.perf_counter()
        self.on_change(self)

    def advance(self, amount: float = 1) -> None:
        self.done += amount
        self.on_change(self)

    def show_losses(self, losses: list[float]) -> None:
        self.losses = list(losses)
        self.on_change(self)

    def lasting_notes(self, start: int = 0) -> list[str]:
        return [note for note in self.notes[start:] if note not in self._passing]

    def note(self, text: str, passing: bool = False) -> None:
        """Add a note. A `passing` note is shown only while the task runs. Any other stays with what the task makes."""
        if passing:
            self._passing.add(text)
        if text not in self.notes:
            self.notes.append(text)
            self.on_change(self)

    def seconds(self) -> dict[str, float]:
        """Return the time spent so far, by stage."""
        elapsed = time.perf_counter() - self._stage_started
        return self._seconds | {self.stage: self._seconds.get(self.stage, 0) + elapsed}

    def seconds_left(self) -> float | None:
        """Return the time until this stage ends, at its pace so far."""
        if not self.total or not self.done:
            return None
        return (time.perf_counter() - self._stage_started) * max(self.total / self.done - 1, 0)
