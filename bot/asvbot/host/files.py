"""Writing a file whole, or not at all."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from asvbot.errors import AsvbotError, UsageError


def require_writable(*paths: Path | None) -> None:
    """Finds a bad output path before the measuring, not after."""
    for path in filter(None, paths):
        nearest = next(place for place in (path, *path.absolute().parents) if place.exists())
        if not os.access(nearest, os.W_OK) or (nearest != path and not nearest.is_dir()):
            raise UsageError(f"Cannot write {path}: check {nearest}.")


def is_replaceable(path: Path) -> bool:
    """Devices, pipes and links, /dev/stdout among them, must be written to and not replaced."""
    return not path.is_symlink() and (path.is_file() or not path.exists())


def write_whole(path: Path, pieces: Iterable[str]) -> None:
    """An interruption leaves the file as it was."""
    draft = path.with_name(f".{path.name}.{os.getpid()}") if is_replaceable(path) else path
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("w", encoding="utf-8", errors="backslashreplace") as file:
            file.writelines(pieces)
        if draft != path:
            draft.replace(path)
    except OSError as error:
        raise AsvbotError(f"Cannot write {path}: {error.strerror}.") from error
    finally:
        with suppress(OSError):
            if draft != path:
                draft.unlink()
