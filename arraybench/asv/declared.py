"""Print a commit's own kernels as JSON. Run as `declared FILE CHECKOUT [KERNEL ...]`."""

import json
import sys
from pathlib import Path

from arraybench.errors import InputError
from arraybench.runner.plan import RunOptions
from arraybench.runner.user_kernels import load_kernels
from arraybench.user.source import from_file


def main(file: str, checkout: str, *kernels: str) -> None:
    """Try these kernels or all, and print their dtypes, their declared sizes and any fault."""

    def choose(names: list[str]) -> list[str]:
        return [name for name in names if name in kernels or not kernels]

    infos = load_kernels(from_file(file, root=Path(checkout)), RunOptions(), choose).infos
    for name, info in infos.items():
        if info.slowest_call_s is not None:
            raise InputError(
                f"{name} needs the same sizes on every machine and commit; "
                "declare them, as in @kernel(sizes=[1000, 10_000, 100_000])"
            )
    found = {n: (i.dtypes, i.sizes, i.fault and i.fault.reason) for n, i in infos.items()}
    print(json.dumps(found))


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except InputError as error:
        sys.exit(str(error))
