"""MODSM's F1 with each source of the saliency map s, on the labelled sequences other than UCSD's.

    python benchmarks/saliency_sources.py DATA [--every-frame]

Only scored frames are solved. The U-step, which barely moves U at the paper's eta, meanwhile takes
b from a threshold on each pixel. --every-frame runs Algorithm 1 in full, and takes much longer.
"""

import argparse
from collections import defaultdict
from dataclasses import replace

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

import mslab
from mslab import MODSM, Detector, Method, exact_cut
from mslab.bench.metrics import Counts
from mslab.bench.papers import FLAT
from mslab.data.video import Video
from mslab.motion import combined_saliency, motion_saliency

SOURCES = {
    "RBD": MODSM,
    "constant": FLAT,  # each of RBD's maps replaced by its mean, at RBD's alpha
    "motion": MODSM.replace(saliency=motion_saliency),
    "combined": MODSM.replace(saliency=combined_saliency),
}
SOLVERS = {"paper's ADMM": MODSM.solver, "exact cut": exact_cut}


def scores(method: Method, video: Video, every_frame: bool) -> dict[str, float]:
    """F1 under each solver, and the alpha that Table III gave."""
    if every_frame:
        runs = [(method.replace(solver=s), {name: s}) for name, s in SOLVERS.items()]
    else:
        quick = mslab.BAL.with_weight("sparsity", 7.5)  # beta + alpha, at alpha's cap
        runs = [(quick.replace(solver=exact_cut, saliency=method.saliency), SOLVERS)]
    counts = defaultdict[str, Counts](Counts)
    for learner, solvers in runs:
        for result in Detector(learner).run(video):
            if result.index in video.labels:
                problem, truth = method.problem(result.frame), video.truth(result.index)
                for name, solver in solvers.items():
                    solution = result.solution if every_frame else solver(problem)
                    counts[name].add(replace(result, solution=solution).mask, truth)
    model = result.frame.model
    return {f"F1, {n}": c.f1 for n, c in counts.items()} | {"alpha/beta": model.alpha / model.beta}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("--every-frame", action="store_true")
    options = parser.parse_args()
    videos = [video for video in mslab.find_sequences(options.data) if video.layout != "ucsd"]
    rows = {n: [scores(m, v, options.every_frame) for v in videos] for n, m in SOURCES.items()}
    for measure in rows["RBD"][0]:
        print(f"\n| {measure} |", " | ".join(video.name for video in videos), "| mean |")
        print("|---" * (len(videos) + 2) + "|")
        for name, row in rows.items():
            values = [entry[measure] for entry in row]
            print(f"| {name} |", " | ".join(f"{v:.3f}" for v in [*values, np.mean(values)]), "|")


if __name__ == "__main__":
    cv2.setNumThreads(1)
    threadpool_limits(1)
    main()
