"""Keeping released module paths importable, since pickles and users' programs name them."""

import sys
from collections.abc import Mapping
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

_NEW_PATHS: dict[str, str] = {}


def redirect(package: str, new_paths: Mapping[str, str]) -> None:
    """Let each former module of `package` serve the names of a module of gensim_hmt.

    redirect("gensim_hmt.knowledge", {"table": "knowledge.formats.table"}) imports nothing yet.
    """
    _NEW_PATHS.update({f"{package}.{old}": f"gensim_hmt.{new}" for old, new in new_paths.items()})


class _Redirector(MetaPathFinder, Loader):
    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        return ModuleSpec(name, self, is_package=True) if name in _NEW_PATHS else None

    def exec_module(self, module: ModuleType) -> None:
        new_path = _NEW_PATHS[module.__name__]

        def look_up(name: str) -> Any:
            # Tools probe every module for such names, which must not import the whole package.
            if name.startswith("__"):
                raise AttributeError(name)
            return getattr(import_module(new_path), name)

        vars(module)["__getattr__"] = look_up


sys.meta_path.append(_Redirector())
