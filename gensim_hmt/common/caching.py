"""A cached property for what takes long, and may be asked of many objects by many threads."""

from functools import cached_property
from typing import Any, TypeVar

T = TypeVar("T")


class unlocked_cached_property(cached_property[T]):
    """Before Python 3.12, `cached_property` has one lock for all the objects of a class.

    One slow query would then hold up every other. With none, a value may be computed twice.
    """

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        if instance is None:
            return self
        assert self.attrname is not None
        return vars(instance).setdefault(self.attrname, self.func(instance))
