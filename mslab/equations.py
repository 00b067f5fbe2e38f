"""The tag that ties a function to the numbered equations that it implements."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any, TypeVar

from numpy.typing import NDArray

Array = NDArray[Any]
Function = TypeVar("Function", bound=Callable[..., Any])

REGISTRY: dict[tuple[str, int], list[Callable[..., Any]]] = defaultdict(list)


def equation(paper: str, *numbers: int) -> Callable[[Function], Function]:
    """Register a function under equations of "MODSM" or "SC", and leave it unchanged.

    ``mslab.explain`` reads its docstring: the formula stands in a ``.. math::`` paragraph,
    and a departure from the print in a paragraph that begins with ``Erratum:``.
    """

    def register(function: Function) -> Function:
        for number in numbers:
            REGISTRY[paper, number].append(function)
        return function

    return register
