"""A bounded mapping for lookups so frequent that an LRU cache, at ten times the cost, would show."""

from typing import Generic, TypeVar

Key = TypeVar("Key")
Value = TypeVar("Value")


class Recent(Generic[Key, Value]):
    """Two generations. What is set goes into the new one, and `trim` drops the old when the new is full."""

    def __init__(self, generation_size: int) -> None:
        self._size = generation_size
        self.new: dict[Key, Value] = {}
        self.old: dict[Key, Value] = {}

    def trim(self) -> None:
        if len(self.new) >= self._size:
            self.new, self.old = {}, self.new
