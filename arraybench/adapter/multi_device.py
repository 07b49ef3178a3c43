"""An adapter that spreads each array over several devices."""

from abc import ABC, abstractmethod
from typing import Any

from arraybench.adapter.base import Backend


class MultiDevice(Backend, ABC):
    """The base class of an adapter that splits each array over `devices` devices."""

    def __init__(self, devices: int) -> None:
        super().__init__()
        self.devices = devices

    @abstractmethod
    def copy_to(self, array: Any, device: int) -> Any:
        """Make a new, whole copy on one device, of a NumPy array or of another such copy."""
