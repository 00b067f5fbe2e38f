"""Checks that tell a student at once how an answer stands, and which usual mistake it makes."""

import copy
import html
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

TINTS = {"not tried": "#777777", "wrong shape": "#E69F00", "wrong": "#D55E00", "right": "#009E73"}
TRIALS = 6


@dataclass(frozen=True, repr=False)
class Verdict:
    """The outcome of a check. It is true if the answer is right."""

    name: str
    status: str
    message: str

    def __bool__(self) -> bool:
        return self.status == "right"

    @property
    def runs(self) -> bool:
        """Whether there is an answer of the right shape, which a solver could be given."""
        return self.status in ("right", "wrong")

    def __repr__(self) -> str:
        return f"Exercise {self.name}: {self.status}. {self.message}"

    def _repr_html_(self) -> str:
        tint = TINTS[self.status]
        style = f"border-left:5px solid {tint};background:{tint}22;padding:6px 12px"
        head, body = html.escape(f"Exercise {self.name}: {self.status}."), html.escape(self.message)
        return f'<div class="mslab-verdict" style="{style}"><b>{head}</b> {body}</div>'


@dataclass
class Exercise:
    """A question whose ``answer`` is a function, a number, an array or a choice such as "b".

    ``inputs`` makes a function's tuple of arguments from a random generator. ``mistakes`` maps a
    hint to the wrong answer that earns it. ``why`` is said after a right answer. Results are
    compared through ``key``, for when they are unique only up to a sign or a basis.
    """

    name: str
    answer: Any
    inputs: Callable[[np.random.Generator], tuple[Any, ...]] | None = None
    mistakes: dict[str, Any] = field(default_factory=dict)
    why: str = ""
    tolerance: float = 1e-5  # relative to the largest entry of the right result
    key: Callable[[Any], Any] = lambda result: result
    verdict: Verdict | None = field(default=None, init=False)  # the latest
    made: ClassVar[list["Exercise"]] = []  # for the tests

    def __post_init__(self) -> None:
        Exercise.made.append(self)

    def check(self, attempt: Any) -> Verdict:
        """Judge an attempt. Whatever is wrong with it, the notebook runs on."""
        self.verdict = Verdict(self.name, *self._judge(attempt))
        return self.verdict

    def _results(self, answer: Any) -> list[Any]:
        if self.inputs is None or answer is ...:
            return [answer]
        trials = (self.inputs(np.random.default_rng(seed)) for seed in range(TRIALS))
        with np.errstate(all="ignore"):
            return [answer(*copy.deepcopy(arguments)) for arguments in trials]

    def _judge(self, attempt: Any) -> tuple[str, str]:
        wanted = self._results(self.answer)
        try:
            got = self._results(attempt)
        except Exception as error:
            return "wrong shape", f"There is no result, but {type(error).__name__}: {error}"
        if all(result is ... for result in got):
            return "not tried", "Put your answer in place of the three dots, and run the cell."
        misfits = [
            (a, b) for a, b in zip(map(_form, got), map(_form, wanted), strict=True) if a != b
        ]
        if not misfits and all(self._agree(got, wanted)):
            tried = f"It holds on {TRIALS} different inputs. " if self.inputs else ""
            return "right", tried + self.why
        status = "wrong shape" if misfits else "wrong"
        for hint, mistake in self.mistakes.items():
            if all(self._agree(got, self._results(mistake))):
                return status, f"Hint: {hint}"
        if misfits:
            return status, "You gave {}, where {} is needed.".format(*misfits[0])
        return status, f"Hint: {self._diagnosis(got, wanted)}"

    def _agree(self, got: list[Any], wanted: list[Any]) -> list[bool]:
        return [
            _form(a) == _form(b) and _close(self.key(a), self.key(b), self.tolerance)
            for a, b in zip(got, wanted, strict=True)
        ]

    def _diagnosis(self, got: list[Any], wanted: list[Any]) -> str:
        """What can be said of a mistake that the lesson did not foresee."""
        if self.inputs and not isinstance(wanted[0], str):
            a, b = _flat(got), _flat(wanted)
            if not np.isfinite(a).all():
                return "the result holds NaN or infinity. Look for a division by zero."
            if passed := sum(self._agree(got, wanted)):
                return f"it holds on {passed} of {TRIALS} inputs. Which case have you left out?"
            factor = np.vdot(b, a).real / max(np.vdot(b, b).real, 1e-300)
            if factor and _close(a, factor * b, self.tolerance):
                return f"your result is {factor:.3g} times the right one."
        return "work through the smallest case by hand, or open the hints below."


def _form(value: Any) -> str:
    """What kind of thing a result is, in words."""
    if isinstance(value, str):
        return "a choice in quotes"
    if value is None:
        return "None (is a return missing?)"
    try:
        array = np.asarray(value)
    except ValueError:  # several results of different shapes
        return "(" + ", ".join(map(_form, value)) + ")"
    if array.dtype.kind not in "biufc":
        return f"a value of type {type(value).__name__}"
    return f"an array of shape {array.shape}" if array.ndim else "a number"


def _flat(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return np.concatenate([[], *map(_flat, value)])
    return 1.0 * np.ravel(value)


def _close(a: Any, b: Any, tolerance: float) -> bool:
    if isinstance(b, str):
        return a.strip(" ().").casefold() == b.casefold()
    if isinstance(b, tuple):
        return all(_close(x, y, tolerance) for x, y in zip(a, b, strict=True))
    a, b = _flat(a), _flat(b)
    scale = np.abs(b[np.isfinite(b)]).max(initial=0)
    return np.allclose(a, b, rtol=0, atol=tolerance * scale + 1e-12, equal_nan=True)
