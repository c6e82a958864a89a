"""Results kept on disk under a hash of all that they depend on, so that a run can resume."""

import hashlib
import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from gensim_hmt.common.archive import Format, Parts
from gensim_hmt.common.errors import InputError
from gensim_hmt.common.version import __version__

_FORMAT = Format("evaluation step")


@dataclass(frozen=True)
class Cache:
    folder: Path
    inputs: object

    def get(self, name: str, make: Callable[[], Parts], *more_inputs: object) -> Parts:
        """A file that is missing or damaged is made again."""
        inputs = json.dumps([__version__, self.inputs, name, more_inputs], sort_keys=True)
        path = self.folder / f"{hashlib.sha256(inputs.encode()).hexdigest()[:24]}.hmt"
        with suppress(FileNotFoundError, InputError):
            return _FORMAT.load(
                path, lambda saved: {key: saved[f"part/{key}"] for key in saved["keys"]}
            )
        parts = make()
        _FORMAT.save(path, {"keys": list(parts)} | {f"part/{key}": parts[key] for key in parts})
        return parts
