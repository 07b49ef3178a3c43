"""Print the extra that suits the NVIDIA driver and cards, in brackets, or nothing without them."""

import sys

from arraybench.adapter.nvidia import read_driver


def main() -> None:
    driver = read_driver()
    if driver and driver.extra:
        print(f"[{driver.extra}]")
    elif driver:
        print(f"Driver {driver.version} is older than CUDA 12; update it.", file=sys.stderr)


if __name__ == "__main__":
    main()
