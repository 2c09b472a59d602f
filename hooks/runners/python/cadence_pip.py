"""Keeps the pip of a Python that is not a copy, such as the system's or conda's, inside a scratch checkout.

Left alone, it would point the user's own installation at the scratch checkout.
"""

from __future__ import annotations

import os
import site
import sys
from collections.abc import Sequence
from types import ModuleType

# The folder into which pip installs in place of the user's own. It lies at the top of the copied files.
USER_BASE = os.environ["CADENCE_SCRATCH_USER_BASE"]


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


def confine() -> None:
    if not os.path.realpath(sys.prefix).startswith(os.path.dirname(USER_BASE) + os.sep):
        sys.meta_path.insert(0, ConfinePip())
        if sys.prefix == sys.base_prefix:
            prefer_what_pip_installed_here()
