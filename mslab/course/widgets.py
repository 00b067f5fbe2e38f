"""Figures, still or with controls. A widget is one image whose bytes change: no flicker."""

import base64
import html
import io
import itertools
import traceback
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, ClassVar

import ipywidgets as ipw
import numpy as np
from PIL import Image

from mslab.course.painting import SHOWN_WIDTH, paint
from mslab.equations import Array
from mslab.errors import InputError

MAX_ANIMATION = 120  # frames; a longer slider is sampled evenly


def slider(label: str, values: Iterable[float], start: float | None = None) -> ipw.Widget:
    """A slider over these numbers, at the one nearest to ``start``."""
    numbers = np.asarray(list(values))
    index = 0 if start is None else int(np.abs(numbers - start).argmin())
    options = [(f"{v:.3g}" if isinstance(v, float) else str(v), v) for v in numbers.tolist()]
    look = {"style": {"description_width": "130px"}, "layout": {"width": "420px"}}
    return ipw.SelectionSlider(options=options, index=index, description=label, **look)


def choice(label: str, options: Iterable[str], start: str | None = None) -> ipw.Widget:
    """A menu of names."""
    options = list(options)
    look = {"style": {"description_width": "130px"}, "layout": {"width": "340px"}}
    look["layout"]["margin"] = "2px 82px 2px 2px"  # lines up with the sliders
    return ipw.Dropdown(options=options, value=start or options[0], description=label, **look)


def toggle(label: str, start: bool = True) -> ipw.Widget:
    """A tick box."""
    return ipw.Checkbox(start, description=label, indent=False, layout={"width": "208px"})


def positions(control: ipw.Widget) -> list[Any]:
    """Every value that a control can take."""
    options = getattr(control, "options", (False, True))
    return [option[1] if isinstance(option, tuple) else option for option in options]


def _jpeg(pixels: Array) -> bytes:
    buffer = io.BytesIO()
    Image.fromarray(pixels).save(buffer, "jpeg", quality=92, subsampling=0)
    return buffer.getvalue()


def _img(jpeg: bytes) -> str:
    data = base64.b64encode(jpeg).decode()
    return f'<img alt="figure" width="{SHOWN_WIDTH}" src="data:image/jpeg;base64,{data}">'


class Figure:
    """A still figure, made by ``show``."""

    def __init__(self, pixels: Array) -> None:
        self.pixels = pixels

    def save(self, path: str | Path) -> None:
        """Write the picture, in the format that the name ends in."""
        Image.fromarray(self.pixels).save(path)

    def _repr_jpeg_(self) -> tuple[bytes, dict[str, int]]:
        return _jpeg(self.pixels), {"width": SHOWN_WIDTH}


def show(*panels: Any) -> Figure:
    """A still figure of panels, or of lists that are its rows. A string is a caption."""
    return Figure(paint(panels))


class View(ipw.VBox):
    """Controls above a figure, made by ``explore``."""

    made: ClassVar[list["View"]] = []  # for the tests and the benchmark

    def __init__(self, draw: Callable[..., Any], controls: dict[str, Any], solves: bool) -> None:
        self.draw, self.controls, self.solves = draw, controls, solves
        size = {"width": f"{SHOWN_WIDTH}px", "max_width": "100%"}
        self.picture = ipw.Image(value=_jpeg(self.pixels()), format="jpeg", layout=size)
        self.message = ipw.HTML()
        formats = [(f"animation over {c.description}", name) for name, c in controls.items()]
        self.format = ipw.Dropdown(options=[("picture", ""), *formats], layout={"width": "auto"})
        button = ipw.Button(description="Save", layout={"width": "auto"})
        button.on_click(lambda _: self._report(self._save_beside_notebook))
        for control in controls.values():
            control.observe(lambda _: self._report(self._redraw), "value")
        knobs = ipw.Box(list(controls.values()), layout={"flex_flow": "row wrap", **size})
        footer = ipw.HBox([button, self.format])
        super().__init__([knobs.add_class("mslab-controls"), self.picture, footer, self.message])
        self.add_class("mslab-view")
        View.made.append(self)

    def pixels(self, **changes: Any) -> Array:
        """The figure at the controls' present values, but for ``changes``."""
        return paint(self.draw(**{name: c.value for name, c in self.controls.items()} | changes))

    def save(self, path: str | Path, over: str | None = None, fps: float = 10) -> None:
        """Write the view as a picture, or as a .gif or .webp that runs through one control."""
        if not over:
            return Figure(self.pixels()).save(path)
        if over not in self.controls or Path(path).suffix.lower() not in (".gif", ".webp"):
            names = ", ".join(self.controls)
            raise InputError(f"cannot animate {over!r} as {path}: use .gif or .webp, over {names}")
        values = positions(self.controls[over])
        values = values[:: -(-len(values) // MAX_ANIMATION)]
        first, *rest = (Image.fromarray(self.pixels(**{over: value})) for value in values)
        rest = [frame.resize(first.size) for frame in rest]
        duration = max(1000 / fps, 3000 / len(values))  # a few states need time to be seen
        first.save(path, save_all=True, append_images=rest, duration=round(duration), loop=0)

    def _redraw(self) -> str:
        self.picture.value = _jpeg(self.pixels())
        return ""

    def _save_beside_notebook(self) -> str:
        self.message.value = "Saving..."
        suffix = "gif" if self.format.value else "png"
        paths = (Path(f"figure-{n}.{suffix}") for n in itertools.count(1))
        path = next(path for path in paths if not path.exists())
        self.save(path, self.format.value)
        return f"Saved {html.escape(str(path.resolve()))}"

    def _report(self, action: Callable[[], str]) -> None:
        """Jupyter would send a callback's exception to a log that nobody sees."""
        try:
            self.message.value = action()
        except Exception:
            trace = html.escape(traceback.format_exc(limit=-3))
            self.message.value = f'<pre class="mslab-error" style="line-height:1.3">{trace}</pre>'

    def _repr_mimebundle_(self, **options: Any) -> dict[str, Any]:
        """Where there is no kernel, as in the book, a picture stands in for the widget."""
        values = [
            f"{c.description} = {getattr(c, 'label', c.value)}" for c in self.controls.values()
        ]
        note = html.escape("In the notebook you can change: " + "; ".join(values))
        still = f"<figure>{_img(self.picture.value)}<figcaption>{note}</figcaption></figure>"
        return super()._repr_mimebundle_(**options) | {"text/html": still, "text/plain": note}


def explore(draw: Callable[..., Any], *, solves: bool = False, **controls: ipw.Widget) -> View:
    """A widget that calls ``draw`` with each control's value and shows the panels it returns.

    ``solves`` says that a move solves a problem again, and so may take 300 ms rather than 100.
    """
    return View(draw, controls, solves)
