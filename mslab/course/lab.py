"""Hand out the notebooks and open JupyterLab."""

import shutil
from pathlib import Path

from mslab.errors import InputError

PACKAGE = Path(__file__).resolve().parents[1]


def copy_notebooks(directory: Path) -> list[Path]:
    """Copy the notebooks that ``directory`` lacks, and return the paths of all of them there."""
    # A wheel carries the notebooks inside the package, and a checkout beside it.
    originals = sorted(PACKAGE.glob("notebooks/*.ipynb")) or sorted(
        PACKAGE.parent.glob("notebooks/*.ipynb")
    )
    if not originals:
        raise InputError("this copy of mslab has no notebooks: install it again")
    copies = [directory.resolve() / original.name for original in originals]
    try:
        directory.mkdir(parents=True, exist_ok=True)
        for original, copy in zip(originals, copies, strict=True):
            if not copy.exists():
                shutil.copyfile(original, copy)
    except OSError as error:
        raise InputError(
            f"cannot write to {directory} ({error.strerror}): name another folder"
        ) from error
    return copies


def open_lab(directory: Path, jupyter_args: list[str]) -> None:
    """Open the first lesson. Jupyter keeps its own defaults: loopback only, and a token."""
    from jupyterlab.labapp import LabApp  # slow to import

    first = copy_notebooks(directory)[0]
    LabApp.launch_instance([str(first), *jupyter_args])
