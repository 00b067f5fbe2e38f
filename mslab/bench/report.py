"""The report of ``mslab bench``: measured figures beside published ones, and what they show."""

import platform
from collections.abc import Iterator
from html import escape
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

from mslab import __version__
from mslab.bench import plots
from mslab.bench.published import MEAN_EER, caveat, published
from mslab.bench.results import Comparison, to_html
from mslab.bench.running import NAN, SAMPLES

FILES = ("report.html", "curves.png", "speed.png", "disagreement.png", "motion-curves.png")
MARGIN = 0.01  # a smaller difference of means settles nothing
STYLE = """body { font: 15px/1.5 sans-serif; max-width: 75em; margin: 2em auto; padding: 0 1em }
table { border-collapse: collapse; display: block; overflow-x: auto; margin: 1em 0 }
th, td { padding: .2em .6em; text-align: right; white-space: nowrap; border-bottom: 1px solid #ddd }
tbody th { text-align: left } img { max-width: 100% }"""

# Each table's rows: a method of ours, or in capitals the published figures of one.
FROZEN = "bal BAL aco ACO asmo ASMO modsm MODSM modsm-flat"
EXACT = "bal+cut isc asmo+cut modsm+cut modsm-flat+cut"
RIVALS = """default modsm MODSM mog2 GMM pcp PCP grasta GRASTA isc ISC mog2+median knn knn+median
    difference difference+median DECOLOR RFDSA SOBS DP-GMM"""
MOTION = "motion-default sc SC mog2-graded GMM DS SO MO IT"
CLAIMS = [  # (the claim, the method that should win, the one that should lose)
    ("Connectivity helps", "aco", "bal"),
    ("Connectivity helps, solved exactly", "isc", "bal+cut"),
    ("Saliency helps alone", "asmo", "bal"),
    ("Saliency helps alone, solved exactly", "asmo+cut", "bal+cut"),
    ("Saliency adds to connectivity", "modsm", "aco"),
    ("Saliency adds to connectivity, solved exactly", "modsm+cut", "isc"),
    ("The map beats a constant", "modsm", "modsm-flat"),
    ("The map beats a constant, solved exactly", "modsm+cut", "modsm-flat+cut"),
    ("MODSM beats a mixture of Gaussians", "modsm", "mog2"),
    ("MODSM beats PCP", "modsm", "pcp"),
    ("MODSM beats GRASTA", "modsm", "grasta"),
    ("MODSM beats ISC", "modsm", "isc"),
    ("A soft b beats a binary one (only the solver differs)", "aco", "isc"),
    ("SC beats a mixture of Gaussians (EER)", "sc", "mog2-graded"),
]


def claims(detectors: Comparison, motion: Comparison) -> pd.DataFrame:
    """Each claim whose two methods both finished every sequence, and how it fared."""
    rows = {}
    for table, measure, sign in ((detectors, "f1", 1), (motion, "eer", -1)):
        if not table.runs:
            continue
        means, each = table.summary[measure].dropna(), sign * table.by_sequence(measure)
        for claim, a, b in CLAIMS:
            if a in means and b in means:
                lead = sign * (means[a] - means[b])
                verdict = "held" if lead > 0 else "did not hold"
                rows[claim] = {
                    "expected to win": f"{a} {means[a]:.3f}",
                    "against": f"{b} {means[b]:.3f}",
                    "wins on": f"{(each.loc[a] > each.loc[b]).sum()} of {len(table.videos)}",
                    "verdict": verdict if abs(lead) > MARGIN else "no clear difference",
                }
    return pd.DataFrame.from_dict(rows, orient="index")


def beside_published(table: Comparison, rows: str, measure: str) -> pd.DataFrame:
    """Measured and published rows, with a star on each sequence that is not like for like."""
    measured = table.by_sequence(measure).assign(**{"(mean)": table.summary[measure]})
    if rows in (FROZEN, EXACT):
        best = [max(table.f1_by_beta(name).values(), default=NAN) for name in measured.index]
        measured["(at best beta)"] = best
    printed = pd.DataFrame({name: published(video) for name, video in table.videos.items()})
    if measure == "eer" and len(table.videos) == 18:
        printed["(mean)"] = pd.Series(MEAN_EER)
    both = pd.concat([measured, printed])
    both = both.loc[[name for name in rows.split() if name in both.index]]
    stars = {name: f"{name}*" for name, v in table.videos.items() if published(v) and caveat(v)}
    return both.rename(index={name: f"{name} (published)" for name in printed.index}, columns=stars)


def write(out: Path, detectors: Comparison, motion: Comparison) -> None:
    head = '<!doctype html><html lang="en"><meta charset="utf-8"><title>mslab bench</title>'
    page = "\n".join([head, f"<style>{STYLE}</style>", *_page(out, detectors, motion), "</html>"])
    (out / "report.html").write_text(page, encoding="utf-8", errors="backslashreplace")


def _text(text: str, tag: str = "p") -> str:
    return f"<{tag}>{escape(text)}</{tag}>"


def _page(out: Path, detectors: Comparison, motion: Comparison) -> Iterator[str]:
    def picture(plot: plots.Plot, name: str) -> str:
        plot.savefig(out / f"{name}.png", dpi=90)
        return f'<img src="{name}.png" alt="{name}">'

    def section(title: str, text: str, table: Comparison, rows: str, measure: str) -> list[str]:
        if not table.methods.keys() & rows.split():
            return []
        return [_text(title, "h2"), _text(text), to_html(beside_published(table, rows, measure))]

    def scored(table: Comparison, names: str) -> list[str]:
        done = {run.method for run in table.runs.values() if run.counts}
        return [name for name in names.split() if name in done]

    yield _text("The papers' experiments, rerun", "h1")
    yield _text(
        f"mslab {__version__}, NumPy {np.__version__}, OpenCV {cv2.__version__}, "
        f"{platform.system()} {platform.machine()}. Each method has one setting for all sequences. "
        "Rows marked (published) come from the papers; the rest were measured here."
    )
    yield from (_text(note) for table in (detectors, motion) for note in table.problems)
    if not (verdicts := claims(detectors, motion)).empty:
        yield _text("Which claims held", "h2")
        yield _text(f"By the mean over the sequences found. A lead under {MARGIN} settles nothing.")
        yield to_html(verdicts)
    if detectors.runs:
        yield from section(
            "Ablation (MODSM, Table II)",
            "F1, all with the paper's frozen ADMM. In modsm-flat, the control, each saliency map "
            "is replaced by its mean. The last column is the mean at the one multiple of beta that "
            f"suits the method best, on up to {SAMPLES} scored frames a sequence: a lead that "
            "vanishes there came from the threshold.",
            *(detectors, FROZEN, "f1"),
        )
        yield from section(
            "The same ablation, solved exactly",
            "F1, all with the minimum cut. ACO solved exactly is ISC's formulation.",
            *(detectors, EXACT, "f1"),
        )
        yield from section(
            "Comparison (MODSM, Tables IV and VII)",
            "F1. MOG2 is a successor of the paper's GMM; pcp, grasta and isc are mslab's own code.",
            *(detectors, RIVALS, "f1"),
        )
        if names := scored(detectors, "default modsm isc pcp grasta mog2 knn+median"):
            yield _text("ROC and precision-recall (MODSM, Fig. 9)", "h2")
            yield _text(
                f"Curves of default, modsm and isc sweep beta on up to {SAMPLES} scored frames. "
                "A dot is a method's own setting, on all scored frames."
            )
            yield picture(detectors.plot_curves(names), "curves")
        summary = detectors.summary
        yield _text("F1 against speed (MODSM, Fig. 14)", "h2")
        yield _text("Processor time on one thread: saliency counts, and decoding does not.")
        shown = summary[summary.index.isin(RIVALS.split())].dropna(subset=["f1", "fps"])
        if not shown.empty:
            yield picture(plots.f1_against_speed(shown), "speed")
        yield to_html(summary.drop(columns="f1_change"))
        if {"modsm", "default"} <= set(shown.index):
            yield _text("Where the paper's method and the default disagree", "h2")
            yield picture(detectors.disagreement("modsm", "default"), "disagreement")
    if names := scored(motion, MOTION):
        yield from section(
            "Salient motion (SC, Table 1)",
            "EER at 128x128: lower is better. The curve of mog2-graded sweeps MOG2's threshold.",
            *(motion, MOTION, "eer"),
        )
        yield picture(motion.plot_curves(names), "motion-curves")
    yield _text("Sequences", "h2")
    yield _text(
        "A star marks one that is not like for like with its published figures. A copy that "
        "starts later than the original also trains on other frames, which cannot be seen here."
    )
    about = {
        name: [v.layout, str(v.length), str(len(v.labels)), caveat(v) or "the same masks"]
        for name, v in (detectors.videos | motion.videos).items()
    }
    yield to_html(pd.DataFrame(about, ["layout", "frames", "scored", "against the paper"]).T)
