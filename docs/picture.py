"""Draws the README's picture: python docs/picture.py"""

from pathlib import Path

import mslab
from mslab import course

T = 150
clip = course.load(mslab.make_scene("light-switch", size=(180, 240)), pixels=180 * 240)
paper, default = (
    next(result for result in mslab.Detector(method).run(clip.frames) if result.index == T)
    for method in (mslab.MODSM, mslab.DEFAULT)
)
course.show(
    course.image(clip.frames[T - 50], "a generated scene"),
    course.image(clip.frames[T], "the light comes on"),
    clip.alarms(paper.mask, T, "the paper's method"),
    clip.alarms(default.mask, T, "mslab's default"),
).save(Path(__file__).with_suffix(".png"))
