"""Scratch projects with a generated history, and what their pages hold."""

import json
import re
import subprocess
import sys
from pathlib import Path

from records import save

from arraybench.asv.suite import keys_of
from arraybench.results.reader import read_run
from scripts.targets.common import ARRAYBENCH
from scripts.targets.generated import generate

ROOT = Path(__file__).parents[2]
CPU_RUN = ROOT / "results/amd-epyc-2c/8a261e4f-current-py3.11.json"


def project(folder, commits):
    """Returns the folder of its one machine."""
    generate(ROOT, folder, commits, [CPU_RUN], machines=1)
    return folder / "results/generated-1"


def publish(folder, before="pass"):
    """Returns asv's output. `before` runs in its process."""
    command = [sys.executable, "-P", "-c", f"{before}; import asv.main; asv.main.main()", "publish"]
    done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def block(page, name):
    return json.loads(re.search(f'id="{name}">(.*?)</script>', page)[1])


def edit(path, change):
    document = json.loads(path.read_text())
    change(document)
    path.write_text(json.dumps(document))


def keep_only(folder, *names):
    """Leaves these benchmarks on a project's site."""
    kept = ("version", *names)
    edit(folder / "results/benchmarks.json", lambda b: [b.pop(n) for n in list(b) if n not in kept])


def slow_down(machine, age, factor):
    """Multiplies a generated commit's times by `factor(key)`, in its record and in asv's file."""
    record = machine / f"runs/{machine.name}-{age:04}.jsonl"
    run = read_run(record)
    for key, point in run.points.items():
        for samples in point.rounds:
            samples.seconds = [each * factor(key) for each in samples.seconds]
    record.unlink()
    save(run, record)

    def change(results):
        for name, row in results["results"].items():
            keys = keys_of({"name": name, "params": row[1]})
            row[0] = [v and v * factor(key) for key, v in zip(keys, row[0], strict=True)]

    edit(next(machine.glob(f"{run.header.commit[:8]}-*.json")), change)


def slower_in_diff(folder, old, new):
    """Returns asv's name for each point that `arraybench diff` calls slower."""
    command = [*ARRAYBENCH, "diff", old, new, "--format=json"]
    points = json.loads(subprocess.run(command, cwd=folder, capture_output=True).stdout)["points"]
    name = "{kernel}.track_{mode}({dtype!r}, {size}, {backend!r})"
    return {name.format(**point) for point in points if point["change"] == "slower"}
