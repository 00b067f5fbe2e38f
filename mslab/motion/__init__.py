"""The SC paper: dynamic textures, controllability, and maps of salient motion."""

from mslab.motion.detector import (
    DEFAULT,
    SC,
    MotionDetector,
    MotionMethod,
    MotionResult,
    motion_saliency,
)

__all__ = ["DEFAULT", "SC", "MotionDetector", "MotionMethod", "MotionResult", "motion_saliency"]
