"""A made-up history for the targets: real runs with new noise, in a scratch folder."""

import json
import re
import shutil
import subprocess
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import numpy as np

from arraybench.asv.suite import keys_of
from arraybench.results.model import Key
from arraybench.results.reader import parse

MACHINES = 5
# Default runs, which three and two of the machines imitate. The released commit reads their format.
SOURCES = [
    Path("results/h100-80gb-hbm3-intel-xeon-16c/8a261e4f-current-py3.12.json"),
    Path("results/amd-epyc-2c/8a261e4f-current-py3.11.json"),
]
_SECONDS = re.compile(r'(?<="type":"samples","point":)(\d+)(,.*?"seconds":\[)([^\]]*)')
_NOISE = 0.04
# JAX gets a new version this often, and is 25 % slower in every second one.
UPGRADE_EVERY = 40


@dataclass(frozen=True)
class Template:
    """A real run: asv's file, and its record split around each list of times."""

    results: dict[str, Any]
    parts: list[str]
    keys: list[Key]

    @classmethod
    def of(cls, path: Path) -> "Template":
        """Read one of asv's result files and the newest record that it names."""
        results = json.loads(path.read_text(encoding="utf-8"))
        record = max(re.findall(r"<run (.*?)>", " ".join(results["durations"])))
        text = (path.parent / "runs" / f"{record}.jsonl").read_text(encoding="utf-8")
        keys = list(parse(path, text).points)
        return cls(results, _SECONDS.split(text), keys)


def generate(project: Path, folder: Path, commits: int, sources: list[Path], machines: int) -> None:
    """Write a history of `commits` commits on `machines` machines into `folder`.

    `sources` are result files of asv's, which the machines take turns to imitate.
    """
    (folder / "results").mkdir(parents=True)
    shutil.copy(project / "results/benchmarks.json", folder / "results")
    shutil.copy(project / "asv.conf.json", folder)
    hashes, rng = make_commits(folder, commits), np.random.default_rng(0)
    for number, template in enumerate(islice(cycle(map(Template.of, sources)), machines)):
        machine = folder / "results" / f"generated-{number + 1}"
        (machine / "runs").mkdir(parents=True)
        described = {**template.results["params"], "machine": machine.name, "version": 1}
        (machine / "machine.json").write_text(json.dumps(described))
        times = [np.array(each.split(","), float) for each in template.parts[3::4]]
        for age, commit in enumerate(hashes):
            is_slowed = np.array([key.backend.startswith("jax") for key in template.keys])
            is_slowed &= age // UPGRADE_EVERY % 2 == 1
            factors = rng.lognormal(0, _NOISE, len(is_slowed)) * np.where(is_slowed, 1.25, 1)
            run_id = f"{machine.name}-{age:04}"
            header = {"id": run_id, "started": _date(age).isoformat(), "commit": commit}
            record = _record(template, times, factors, header, machine.name, age)
            (machine / "runs" / f"{run_id}.jsonl").write_text(record, encoding="utf-8")
            results = _results(template, dict(zip(template.keys, factors, strict=True)))
            results |= {
                "commit_hash": commit,
                "date": 1000 * int(_date(age).timestamp()),
                "params": {**results["params"], "machine": machine.name},
                "durations": {f"<run {run_id}>": 1.0},
            }
            (machine / f"{commit[:8]}-{results['env_name']}.json").write_text(json.dumps(results))


def _date(age: int) -> datetime:
    return datetime(2020, 1, 1, tzinfo=UTC) + timedelta(days=age)


def make_commits(folder: Path, count: int) -> list[str]:
    """Create a repository of empty commits, and return their hashes, oldest first."""
    git = ["git", "-C", str(folder)]
    stream = "".join(
        f"commit refs/heads/main\ncommitter - <> {_date(age).timestamp():.0f} +0000\ndata 0\n"
        for age in range(count)
    )
    subprocess.run([*git, "init", "--quiet", "--initial-branch=main"], check=True)
    subprocess.run([*git, "fast-import", "--quiet"], input=stream.encode(), check=True)
    return subprocess.check_output([*git, "rev-list", "--reverse", "main"], text=True).split()


def _record(
    template: Template, times: list[Any], factors: Any, header: dict[str, str], name: str, age: int
) -> str:
    parts = list(template.parts)
    parts[3::4] = (
        ",".join([f"{value:.5g}" for value in (seconds * factors[int(point)]).tolist()])
        for point, seconds in zip(parts[1::4], times, strict=True)
    )
    first, rest = "".join(parts).split("\n", 1)
    fields = json.loads(first) | header
    fields["machine"]["name"] = name
    rest = re.sub(r'("jax(?:lib)?":")[^"]*', rf"\g<1>1.{age // UPGRADE_EVERY}", rest)
    return f"{json.dumps(fields)}\n{rest}"


def _results(template: Template, factors: dict[Key, float]) -> dict[str, Any]:
    rows = {}
    for name, (values, params, *rest) in template.results["results"].items():
        pairs = zip(keys_of({"name": name, "params": params}), values, strict=True)
        rows[name] = [
            [v and float(f"{v * factors.get(k, 1):.5g}") for k, v in pairs],
            params,
            *rest,
        ]
    return {**template.results, "results": rows}
