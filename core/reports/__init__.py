"""Self-contained HTML reports, and the plots in them and in cards."""

import base64
import io
import re
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_UNSAID = {"png": {"Software": None}, "pdf": {"CreationDate": None}, "svg": {"Date": None}}
PLOT_FORMATS = (*_UNSAID,)


def render(template: Path, **values: Any) -> str:
    """Fill a Jinja template. An `.html.jinja` one escapes every value, and can extend the page."""
    return _environment(template).get_template(template.name).render(**values)


@cache
def _environment(template: Path) -> Environment:
    """Kept, because compiling a template takes longer than filling it."""
    return Environment(
        loader=FileSystemLoader([template.parent, Path(__file__).parent], encoding="utf-8"),
        autoescape=template.name.endswith(".html.jinja"),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )


def new_plot(width: float = 7, height: float = 3.2) -> "Axes":
    from matplotlib.figure import Figure

    axes = Figure(figsize=(width, height), layout="constrained").subplots()
    axes.spines[["top", "right"]].set_visible(False)
    return axes


def literal(text: str) -> str:
    """A user's text for a plot, which would take what stands between dollar signs for a formula."""
    return text.replace("$", r"\$")


def markdown_text(text: object) -> str:
    """A user's text, on one line, with nothing in it that Markdown would act on."""
    return re.sub(r"[\\`*_\[\]<>|#&$~]", r"\\\g<0>", " ".join(str(text).split()))


def plot_file(axes: "Axes", format_: str) -> bytes:
    """The plot in one of `PLOT_FORMATS`. The same plot gives the same bytes."""
    from matplotlib import rc_context

    figure = axes.get_figure(root=True)
    assert figure is not None
    # Publishers refuse Type 3 fonts, and without a salt the ids in an SVG are random.
    with rc_context({"pdf.fonttype": 42, "svg.hashsalt": "saring"}):
        figure.savefig(buffer := io.BytesIO(), format=format_, dpi=130, metadata=_UNSAID[format_])
    # Laying it out takes as long as drawing it, and once serves every format.
    figure.set_layout_engine(None)
    return buffer.getvalue()


def write_plots(axes: "Axes", folder: Path, name: str) -> None:
    """Write a picture, a PDF for LaTeX and an SVG for Word."""
    folder.mkdir(exist_ok=True)
    for format_ in PLOT_FORMATS:
        (folder / f"{name}.{format_}").write_bytes(plot_file(axes, format_))


def data_url(axes: "Axes") -> str:
    return "data:image/png;base64," + base64.b64encode(plot_file(axes, "png")).decode("ascii")
