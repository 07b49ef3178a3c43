"""The released commit, unpacked so that a target can be measured side by side with it."""

import io
import os
import subprocess
import tempfile
import tomllib
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from arraybench.adapter.base import Unavailable

RELEASED = "5d2d5a1"
WORKING_TREE = Path(__file__).parents[2]


@contextmanager
def released_tree() -> Iterator[Path]:
    """Unpack the released commit into a temporary folder, laid out as if it were installed."""
    command = ["git", "-C", str(WORKING_TREE), "archive", "--format=zip", RELEASED]
    done = subprocess.run(
        [*command, "arraybench", "backends", "pyproject.toml"], capture_output=True
    )
    if done.returncode:
        raise Unavailable(f"git does not have commit {RELEASED}; run `git fetch --unshallow`")
    with tempfile.TemporaryDirectory() as scratch:
        tree = Path(scratch)
        zipfile.ZipFile(io.BytesIO(done.stdout)).extractall(tree)
        (tree / "backends").rename(tree / "arraybench/backends")
        _write_entry_points(tree)
        yield tree


def environment_of(tree: Path) -> dict[str, str]:
    """Return the variables under which `common.ARRAYBENCH` and its workers run a tree's code."""
    folders = filter(None, (str(tree), os.environ.get("PYTHONPATH")))
    return {**os.environ, "PYTHONPATH": os.pathsep.join(folders)}


def _write_entry_points(tree: Path) -> None:
    """Hide the installed package's entry points, which name modules that this commit lacks."""
    project = tomllib.loads((tree / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    info = tree / f"arraybench-{project['version']}.dist-info"
    info.mkdir()
    metadata = f"Metadata-Version: 2.1\nName: arraybench\nVersion: {project['version']}\n"
    (info / "METADATA").write_text(metadata, encoding="utf-8")
    lines = []
    for group, entries in project["entry-points"].items():
        lines += [f"[{group}]", *(f"{name} = {target}" for name, target in entries.items())]
    (info / "entry_points.txt").write_text("\n".join(lines), encoding="utf-8")
