"""Draws and their attributes as one netCDF file. Opening one runs no code."""

import hashlib
import io
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from priorwise.core.errors import InputError
from priorwise.core.files import atomic_path

if TYPE_CHECKING:
    import xarray as xr

FORMAT = "priorwise fit"
VERSION = 2
MAX_BYTES = 8 * 2**30

# HDF5 can hang on a damaged file, or miss the damage. So a checksum of the whole follows its end,
# where other readers ignore it.
_CHECKSUM_MARK = b"priorwise sha256"
_CHECKSUM_SIZE = len(_CHECKSUM_MARK) + hashlib.sha256().digest_size


def write(tree: "xr.DataTree", attributes: dict[str, str], path: str | os.PathLike[str]) -> None:
    """Write the draws with these attributes, and the format's name and version."""
    tree = tree.copy()
    tree.attrs = {"format": FORMAT, "format_version": VERSION, **attributes}
    with atomic_path(path) as draft, draft.open("wb") as file:
        # HDF5 writes to memory, since a failed write to disk leaves it to crash the interpreter.
        content = bytes(tree.to_netcdf(engine="h5netcdf"))
        file.write(content)
        file.write(_checksum(content))


def read(path: str | os.PathLike[str]) -> tuple["xr.DataTree", dict[Any, Any]]:
    """The draws and the attributes that `write` stored."""
    import xarray as xr

    file = Path(path).expanduser()
    try:
        if file.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is above the limit of {MAX_BYTES // 2**30} GiB for a fit.")
        content = file.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    if content[-_CHECKSUM_SIZE:] != _checksum(memoryview(content)[:-_CHECKSUM_SIZE]):
        raise damaged(
            path,
            "its checksum is wrong or missing. Another program may have changed it. "
            "Use the original, or sample again",
        )
    try:
        with xr.open_datatree(io.BytesIO(content), engine="h5netcdf") as stored:
            tree = stored.load()
        attributes, tree.attrs = tree.attrs, {}
        is_newer = attributes["format_version"] > VERSION
    except (OSError, KeyError, TypeError, ValueError) as error:
        raise damaged(path, repr(error)) from None
    if is_newer:
        raise InputError(
            f"Cannot load {path}: it has format version {attributes['format_version']}, and this "
            f"priorwise reads up to {VERSION}. Upgrade priorwise."
        )
    return tree, attributes


def damaged(path: object, cause: str) -> InputError:
    return InputError(f"{path} is damaged, or is not a file that fit.save wrote: {cause}.")


def _checksum(content: bytes | memoryview) -> bytes:
    return _CHECKSUM_MARK + hashlib.sha256(content).digest()
