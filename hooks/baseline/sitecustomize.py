"""Keeps a Python that is not a copy, such as the system's or conda's, inside a scratch checkout.

Its editable installs point at the user's real sources, by a path entry or by a finder of their own.
Left alone, they would hand the finished work to a test that is meant to run without it. And its pip
would point the user's own installation at the scratch checkout.
"""

from __future__ import annotations

import importlib.machinery
import importlib.util
import os
import site
import sys
from collections.abc import Sequence
from types import ModuleType

REAL = os.environ.get("CADENCE_REAL_ROOT", "")
SCRATCH = os.environ.get("CADENCE_SCRATCH_ROOT", "")
# The folder into which pip installs in place of the user's own. It lies at the top of the copied files.
USER_BASE = os.environ.get("CADENCE_SCRATCH_USER_BASE", "")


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


class ConfinePip:
    """Has pip install into USER_BASE, and remove nothing. It watches imports, so other programs pay nothing."""

    def find_spec(self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None) -> None:
        if name == "pip._internal":
            import sysconfig

            os.environ.update(PIP_USER="1", PYTHONUSERBASE=USER_BASE)
            site.USER_BASE = site.USER_SITE = None
            sysconfig.get_config_vars()["userbase"] = USER_BASE
        elif name == "pip._internal.commands.uninstall":
            sys.exit(f"git cadence: a command in a scratch checkout may not uninstall from {sys.prefix}")


def prefer_what_pip_installed_here() -> None:
    before = list(sys.path)
    version = "{}.{}".format(*sys.version_info)
    for folder in ("python" + version, "python"):
        packages = os.path.join(USER_BASE, "lib", folder, "site-packages")
        if os.path.isdir(packages):
            site.addsitedir(packages)
    added = [entry for entry in sys.path if entry not in before]
    first = next((at for at, entry in enumerate(before) if entry.endswith("-packages")), len(before))
    sys.path[:] = before[:first] + added + before[first:]


def run_the_usual_sitecustomize() -> None:
    here = os.path.dirname(__file__)
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", [entry for entry in sys.path if entry != here])
    if spec and spec.loader:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


def is_editable(finder: object) -> bool:
    return "editable" in getattr(finder, "__module__", "").lower()


if REAL and SCRATCH:
    # Bytecode that is kept elsewhere would outlast the checkout, and is checked only to the second.
    sys.pycache_prefix = None
    if not os.path.realpath(sys.prefix).startswith(os.path.dirname(USER_BASE) + os.sep):
        sys.meta_path.insert(0, ConfinePip())
        if sys.prefix == sys.base_prefix:
            prefer_what_pip_installed_here()
    sys.path[:] = [moved(entry) if os.path.isabs(entry) else entry for entry in sys.path]
    sys.meta_path[:] = [Redirect(finder) if is_editable(finder) else finder for finder in sys.meta_path]  # type: ignore[misc]
    for module_name, module in list(sys.modules.items()):
        if module_name.startswith("__editable__"):
            for folders in getattr(module, "NAMESPACES", {}).values():
                folders[:] = map(moved, folders)
            mapping = getattr(module, "MAPPING", {})
            mapping.update({package: moved(folder) for package, folder in mapping.items()})
run_the_usual_sitecustomize()
