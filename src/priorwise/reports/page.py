"""`report`: a result as one HTML file."""

import os
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from priorwise.core.errors import InputError
from priorwise.core.files import atomic_path
from priorwise.core.options import check_options
from priorwise.reports.content import content

_TEMPLATES = Environment(
    loader=PackageLoader("priorwise.reports"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def report(
    result: object, path: str | os.PathLike[str], *, title: str | None = None, **options: Any
) -> Path:
    """Write up an Estimate, a Fit or a Network as one self-contained page, and return its path.

    The page gives any failed check, the answer in words, tables, figures, checks and methods,
    under your `title`. `include=[...]` adds estimates of your own. For an Estimate or a Fit,
    `standard=0.85` says whether each lot or treatment is above that value. A Network takes the
    findings in `given=` and the node to answer for in `target=`, and `scenarios=`,
    `intervene=False`, `experience=` and `seed=0` as `net.estimate` does.
    """
    check_options(options, content.dispatch(type(result)), "report", own=["title"])
    suffix = Path(path).suffix.lower() if isinstance(path, str | os.PathLike) else None
    if suffix not in (".html", ".htm"):
        raise InputError(f"path is {path!r}. A report is a web page, so end its name in .html.")
    # Entered first, so that a wrong folder is found before the slow checks are run.
    with atomic_path(path) as draft:
        page = content(result, **options)
        html = _TEMPLATES.get_template("page.html").render(page=page, title=title or page.title)
        draft.write_text(html, encoding="utf-8", errors="xmlcharrefreplace")
    return Path(path).expanduser()
