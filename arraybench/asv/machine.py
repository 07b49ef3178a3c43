"""Describe this machine for asv's results."""

import re
from typing import Any

import asv.machine

from arraybench.system.metadata import describe_machine


def asv_machine(name: str | None) -> Any:
    """Make asv's description of this machine.

    It holds no version of anything, since asv starts a new line in its graphs when a field changes.
    """
    machine = describe_machine(name)
    fields = {
        "machine": machine.name,
        "os": machine.os,
        "arch": machine.arch,
        "cpu": machine.cpu,
        "num_cpu": str(machine.cores),
        "ram": f"{machine.memory_gb}GB",
        "gpu": machine.gpu or "none",
    }
    record = asv.machine.Machine()
    # asv writes these into its pages as raw HTML.
    vars(record).update({key: re.sub("[<>&\"']", " ", text) for key, text in fields.items()})
    return record
