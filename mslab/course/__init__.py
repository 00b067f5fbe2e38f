"""What the lessons stand on. docs/writing-lessons.md shows how the parts fit together."""

from mslab.course.clip import Clip, load
from mslab.course.exercises import Exercise
from mslab.course.panels import (
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    PURPLE,
    RED,
    SKY,
    Plot,
    Space,
    alarms,
    heatmap,
    image,
)
from mslab.course.widgets import choice, explore, show, slider, toggle

__all__ = [
    "BLUE", "GREEN", "GREY", "ORANGE", "PURPLE", "RED", "SKY",
    "Clip", "Exercise", "Plot", "Space",
    "alarms", "choice", "explore", "heatmap", "image", "load", "show", "slider", "toggle",
]  # fmt: skip
