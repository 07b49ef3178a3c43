"""Print the extra that suits the NVIDIA driver and GPUs, in brackets, or nothing without them."""

import sys

from arraybench.system.driver import read_driver


def main() -> None:
    """Print the extra, or advice on stderr if the driver is too old for any."""
    driver = read_driver()
    if driver and driver.extra:
        print(f"[{driver.extra}]")
    elif driver:
        print(f"Driver {driver.version} is older than CUDA 12; update it.", file=sys.stderr)


if __name__ == "__main__":
    main()
