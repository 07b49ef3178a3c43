"""Write daily sensor logs as compressed CSV, read them back and look for outliers."""

import csv
import gzip
import tempfile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

DAYS, READINGS = 90, 17_280
SENSORS = ("temperature", "pressure", "humidity", "wind")


def write_log(path: Path, readings: NDArray[np.float64]) -> None:
    """Write one day's readings."""
    with gzip.open(path, "wt", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(SENSORS)
        writer.writerows([f"{value:.4f}" for value in row] for row in readings.tolist())


def read_log(path: Path) -> NDArray[np.float64]:
    """Read one day's readings."""
    with gzip.open(path, "rt", newline="") as file:
        return np.array([[float(row[name]) for name in SENSORS] for row in csv.DictReader(file)])


def count_outliers(readings: NDArray[np.float64]) -> int:
    """Count the readings that lie over three standard deviations from their sensor's mean."""
    scores = (readings - readings.mean(axis=0)) / readings.std(axis=0)
    return int(np.sum(np.abs(scores) > 3))


def main() -> None:
    """Write the logs, and print how many outliers they hold."""
    rng = np.random.default_rng(1)
    with tempfile.TemporaryDirectory() as folder:
        for day in range(DAYS):
            readings = rng.normal((15, 1013, 60, 5), (4, 8, 10, 1), (READINGS, len(SENSORS)))
            write_log(Path(folder, f"day{day:03}.csv.gz"), readings)
        outliers = sum(count_outliers(read_log(path)) for path in sorted(Path(folder).iterdir()))
    print(f"{outliers} outliers in {DAYS} days")


if __name__ == "__main__":
    main()
