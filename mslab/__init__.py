"""Finding moving objects in video, one readable function an equation."""

from importlib import import_module
from importlib.util import find_spec
from typing import Any

__version__ = "0.1.0"

# Each name is imported when first used, so that a command loads only what it needs.
_HOMES = {
    "bench.baselines": "BASELINES MaskFolder",
    "bench.comparing": "compare sweep",
    "checking": "check_term",
    "errors": "InputError",
    "data.video": "open_video find_sequences",
    "data.scenes": "make_scene SCENES",
    "explanation": "explain",
    "modsm.admm": "ADMM",
    "modsm.cut": "exact_cut",
    "default": "DEFAULT",
    "modsm.detector": "Detector",
    "modsm.method": "Method",
    "modsm.operators": "D IDENTITY Operator",
    "modsm.paper": "ACO ASMO BAL MODSM",
    "modsm.terms": "Penalty PixelCost TotalVariation",
    "motion": "MotionDetector",
    "saliency": "rbd",
}
_HOME_OF = {name: home for home, names in _HOMES.items() for name in names.split()}
__all__ = sorted(_HOME_OF)


def __getattr__(name: str) -> Any:
    if name in _HOME_OF:
        return getattr(import_module(f"mslab.{_HOME_OF[name]}"), name)
    if name.isidentifier() and find_spec(f"mslab.{name}"):
        return import_module(f"mslab.{name}")
    raise AttributeError(f"module 'mslab' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
