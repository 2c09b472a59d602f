"""Has the tests import the tree that is being tested, and no other version of the project.

An editable install points at one folder, by a path entry or by a finder of its own. Left alone, it would hand the
user's finished work to a scratch checkout, and the main checkout's code to a linked worktree.
"""

from __future__ import annotations

import importlib.machinery
import importlib.util
import os
import sys
from collections.abc import Sequence
from types import ModuleType

import cadence_log


def top_of(path: str) -> str:
    """The top of the git working tree that holds a path, or "" if there is none."""
    while not os.path.exists(os.path.join(path, ".git")):
        if os.path.dirname(path) == path:
            return ""
        path = os.path.dirname(path)
    return path


def repository_of(top: str) -> str:
    """The git directory that all the worktrees of a repository share."""
    link = os.path.join(top, ".git")
    if os.path.isdir(link):
        return link
    with open(link, encoding="utf-8", errors="replace") as file:
        own = os.path.realpath(os.path.join(top, file.read().partition("gitdir:")[2].strip()))
    return os.path.dirname(os.path.dirname(own)) if os.path.exists(os.path.join(own, "commondir")) else own


TESTED = os.environ.get("CADENCE_SCRATCH_ROOT") or top_of(os.environ.get("CADENCE_RUN_FOLDER", os.sep))
REAL = os.environ.get("CADENCE_REAL_ROOT") or TESTED


def moved(path: str) -> str:
    """The tested tree's twin of a source path. Installed packages are shared, and stay."""
    real = os.path.realpath(path)
    if "site-packages" in real:
        return path
    tree = top_of(real)
    if tree and tree != REAL and repository_of(tree) == repository_of(REAL):
        if in_prefix(real, tree):
            return path
        cadence_log.log("unittest", "otherTree", detail=tree)
        return TESTED + real[len(tree) :]
    is_source = (real + os.sep).startswith(REAL + os.sep) and not in_prefix(real, REAL)
    return TESTED + real[len(REAL) :] if is_source and REAL != TESTED else path


def in_prefix(path: str, tree: str) -> bool:
    prefixes = (os.path.realpath(prefix) for prefix in (sys.prefix, sys.base_prefix))
    return any(prefix.startswith(tree + os.sep) and path.startswith(prefix + os.sep) for prefix in prefixes)


class Redirect:
    """Asks an editable install's finder, and moves its answer into the tested tree."""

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


def is_editable(finder: object) -> bool:
    return "editable" in getattr(finder, "__module__", "").lower()


def keep_to_the_tested_tree() -> None:
    if not TESTED:
        return
    sys.path[:] = [moved(entry) if os.path.isabs(entry) else entry for entry in sys.path]
    sys.meta_path[:] = [Redirect(finder) if is_editable(finder) else finder for finder in sys.meta_path]  # type: ignore[misc]
    for module_name, module in list(sys.modules.items()):
        if module_name.startswith("__editable__"):
            for folders in getattr(module, "NAMESPACES", {}).values():
                folders[:] = map(moved, folders)
            mapping = getattr(module, "MAPPING", {})
            mapping.update({package: moved(folder) for package, folder in mapping.items()})
