"""An adapter that spreads each array over several devices."""

from abc import ABC, abstractmethod
from typing import Any

from arraybench.adapter.base import Backend


class MultiDevice(Backend, ABC):
    def __init__(self, devices: int) -> None:
        super().__init__()
        self.devices = devices

    @abstractmethod
    def copy_to(self, array: Any, device: int) -> Any:
        """A new, whole copy on one of its devices, of a NumPy array or of such a copy."""
