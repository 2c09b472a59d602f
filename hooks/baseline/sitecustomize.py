"""Makes Python import a project from its scratch checkout.

An editable install points at the user's real sources, by a path entry or by a finder of its own.
Left alone, it would hand the finished work to a test that is meant to run without it.
"""

from __future__ import annotations

import importlib.machinery
import importlib.util
import os
import sys
from collections.abc import Sequence
from types import ModuleType

REAL = os.environ.get("CADENCE_REAL_ROOT", "")
SCRATCH = os.environ.get("CADENCE_SCRATCH_ROOT", "")


def moved(path: str) -> str:
    """The scratch twin of a real source path. Installed packages are shared, and stay."""
    real = os.path.realpath(path)
    is_source = (real + os.sep).startswith(REAL + os.sep) and "site-packages" not in real
    return SCRATCH + real[len(REAL) :] if is_source and not in_prefix(real) else path


def in_prefix(path: str) -> bool:
    prefixes = (os.path.realpath(prefix) for prefix in (sys.prefix, sys.base_prefix))
    return any(prefix.startswith(REAL + os.sep) and path.startswith(prefix + os.sep) for prefix in prefixes)


class Redirect:
    """Asks an editable install's finder, and moves its answer into the scratch checkout."""

    def __init__(self, finder: object) -> None:
        self.finder = finder

    def __getattr__(self, name: str) -> object:
        return getattr(self.finder, name)

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        spec = getattr(self.finder, "find_spec")(name, path, target)
        if spec is None or not spec.origin or moved(spec.origin) == spec.origin:
            return spec
        origin = moved(spec.origin)
        return importlib.util.spec_from_file_location(name, origin) if os.path.exists(origin) else None


def run_the_usual_sitecustomize() -> None:
    here = os.path.dirname(__file__)
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", [entry for entry in sys.path if entry != here])
    if spec and spec.loader:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


def is_editable(finder: object) -> bool:
    return "editable" in getattr(finder, "__module__", "").lower()


if REAL and SCRATCH:
    sys.path[:] = [moved(entry) if os.path.isabs(entry) else entry for entry in sys.path]
    sys.meta_path[:] = [Redirect(finder) if is_editable(finder) else finder for finder in sys.meta_path]  # type: ignore[misc]
    for module_name, module in list(sys.modules.items()):
        if module_name.startswith("__editable__"):
            for folders in getattr(module, "NAMESPACES", {}).values():
                folders[:] = map(moved, folders)
            mapping = getattr(module, "MAPPING", {})
            mapping.update({package: moved(folder) for package, folder in mapping.items()})
run_the_usual_sitecustomize()
