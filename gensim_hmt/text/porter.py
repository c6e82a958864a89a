"""gensim's Porter stemmer, without the second that it takes to import the rest of gensim."""

from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from pathlib import Path
from typing import Any


def _load() -> Any:
    package = find_spec("gensim")
    assert package is not None and package.origin is not None
    spec = PathFinder.find_spec("porter", [str(Path(package.origin).with_name("parsing"))])
    assert spec is not None and spec.loader is not None
    spec.loader.exec_module(module := module_from_spec(spec))
    return module.PorterStemmer


PorterStemmer = _load()
