"""Check that the code being measured is the code that was asked for."""

import os
import sys
from pathlib import Path

# Set to the folder that a commit was installed in.
ROOT_VARIABLE = "ARRAYBENCH_CODE_ROOT"


def check_imports() -> None:
    """Raise `ImportError` if an arraybench module came from outside the commit being measured.

    An editable install silently supplies any module that the commit lacks, from its own tree.
    """
    root = os.environ.get(ROOT_VARIABLE)
    if not root:
        return
    for name, module in list(sys.modules.items()):
        file = getattr(module, "__file__", None) if name.split(".")[0] == "arraybench" else None
        if file and not Path(file).resolve().is_relative_to(Path(root).resolve()):
            raise ImportError(f"{name} came from outside the commit being measured; commit it")
