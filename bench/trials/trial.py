"""One job that whystall and its peers can all do."""

import random
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TypeVar

Item = TypeVar("Item")
Reading = tuple[str, str, float]  # the row and the column of a table, and a value for that cell


class Trial(ABC):
    name: str
    title: str
    needs: list[str]

    @abstractmethod
    def round(self, folder: Path) -> Iterator[Reading]:
        """Gives every tool a turn."""


def shuffled(items: Iterable[Item]) -> list[Item]:
    """So that no tool always finds the caches as a certain other left them."""
    listed = list(items)
    return random.sample(listed, len(listed))
