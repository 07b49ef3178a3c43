"""asv's commands on a history in which series change their meaning at the third commit."""

import json
import re
import subprocess

import pytest
from records import save
from redefined import H100, NEWLY_TUNED, SUBSTITUTES, factor, now
from sites import ROOT, edit, publish

from arraybench.asv.suite import keys_of
from arraybench.results.reader import read_run
from scripts.targets import generated
from scripts.targets.common import ASV

pytestmark = pytest.mark.slow
KERNELS = ("softmax", "softmax_tuned")
NAMES = [f"{kernel}.track_resident" for kernel in KERNELS]
# Real regressions, at the change of meaning and after it.
SLOWED_FROM = {("cupy", "softmax"): 2, ("torch-gpu", "softmax"): 4}


def keep_only(mapping, names):
    for name in mapping.keys() - set(names):
        del mapping[name]


def as_measured_now(results, record, age):
    def change(key):
        return factor(key) * (4 if age >= SLOWED_FROM.get(key[:2], age + 1) else 1)

    run = read_run(record)
    run.points = {key: point for key, point in run.points.items() if key.kernel in KERNELS}
    record.unlink()
    save(now(change, run, switches=False), record)
    for name, row in results["results"].items():
        keys = keys_of({"name": name, "params": row[1]})
        row[0] = [value and value * change(key) for key, value in zip(keys, row[0], strict=True)]


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    """The project's folder, and its commits."""
    folder = tmp_path_factory.mktemp("meanings")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(generated, "_NOISE", 0)
        generated.generate(ROOT, folder, 6, [H100 / "3509a368-current-py3.12.json"], machines=1)
    edit(folder / "results/benchmarks.json", lambda listed: keep_only(listed, ["version", *NAMES]))
    machine = folder / "results/generated-1"
    files = {path: json.loads(path.read_text()) for path in machine.glob("*-current-*.json")}
    paths = sorted(files, key=lambda path: files[path]["date"])
    for age, path in enumerate(paths):
        keep_only(files[path]["results"], NAMES)
        if age >= 2:
            as_measured_now(files[path], machine / f"runs/generated-1-{age:04}.jsonl", age)
        path.write_text(json.dumps(files[path]))
    return folder, [files[path]["commit_hash"] for path in paths]


def series_in(text):
    return {pair[::-1] for pair in re.findall(r"(\w+)\.track_resident\(.*?'([\w-]+)'\)", text)}


def test_the_regressions_page_lists_only_the_real_ones(history):
    folder, commits = history
    publish(folder)
    site = folder / ".asv/html"
    index = json.loads((site / "index.json").read_text())
    jumps = {
        (*series, index["revision_to_hash"][str(jump[1])])
        for name, *_, found in json.loads((site / "regressions.json").read_text())["regressions"]
        for series in series_in(name)
        for jump in found
    }
    assert jumps == {(*series, commits[age]) for series, age in SLOWED_FROM.items()}
    assert index["benchmarks"][NAMES[1]]["pretty_name"].endswith("[new meaning: jax-cpu, jax-gpu]")

    (listed,) = site.glob("graphs/**/summary.json")
    changed = (row["pretty_name"] for row in json.loads(listed.read_text()) if row["prev_value"])
    assert series_in(re.sub(r" \[.*?\]", "", "\n".join(changed))) == set(SLOWED_FROM)


def test_compare_calls_them_not_comparable(history):
    folder, commits = history
    command = [*ASV, "compare", "--machine=generated-1", *commits[1:3]]
    done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", check=True)

    def marked(mark):
        return series_in("\n".join(re.findall(rf"(?m)^\| [{mark}] .*", done.stdout)))

    assert marked("x") == {each for each in SUBSTITUTES | NEWLY_TUNED if each[1] in KERNELS}
    assert (marked("+"), marked("!*-")) == ({("cupy", "softmax")}, set())
    assert "numba softmax is not compared" in done.stdout
