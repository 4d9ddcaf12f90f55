"""What a manager can hear of."""

from typing import Literal

Topic = Literal["verdict", "alarm", "engine", "cap", "finished", "conflict", "task"]

LABELS: dict[Topic, str] = {
    "verdict": "A trial reaches a verdict",
    "alarm": "An alarm: a verdict is withdrawn",
    "engine": "An engine or its key fails, or it is too slow",
    "cap": "The spending cap is reached",
    "finished": "A translator finishes a file",
    "conflict": "A file has conflicting versions",
    "task": "One of the server's tasks fails",
}
OF_THE_SERVER: tuple[Topic, ...] = "engine", "cap", "task"
"""Administrators hear of these in every project. They can also come and go by the minute."""
