"""MODSM's F1 under other readings of the paper, and with other sources of the saliency map.

python benchmarks/paper.py DATA
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import typer

import mslab
from mslab import MODSM, Method
from mslab.equations import Array
from mslab.modsm import grassmann, paper
from mslab.modsm.frame import Frame, Model, Observation
from mslab.motion import combined_saliency, motion_saliency


def uncentred(training: Sequence[Observation], method: Method) -> Model:
    """Each frame and its negative: the mean is then zero, and the SVD that of the raw frames."""
    return paper.svd_start([*training, *(replace(seen, o=-seen.o) for seen in training)], method)


def weighted_v(frame: Frame) -> Array:
    b = np.tile(frame.previous_b.ravel(), len(frame.o))
    return grassmann.weighted_coefficients(frame.model.U, frame.centred, b)


VARIANTS = {
    "colour error averaged": MODSM.replace(planes=lambda image: paper.colour(image) / 3**0.5),
    "grey": MODSM.replace(planes=paper.grey),
    "not centred": MODSM.replace(start=uncentred),
    "v weighted by the last b": MODSM.replace(v_step=weighted_v),
    "s from motion": MODSM.replace(saliency=motion_saliency),
    "s from motion and RBD": MODSM.replace(saliency=combined_saliency),
}


def main(data: Path, jobs: int = 2) -> None:
    videos = [video for video in mslab.find_sequences(data) if video.layout != "ucsd"]
    table = mslab.compare(VARIANTS, on=videos, curves=False, control=False, jobs=jobs)
    print(table.by_sequence("f1").assign(mean=table.summary.f1).round(3).to_string())


if __name__ == "__main__":
    typer.run(main)
