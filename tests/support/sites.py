"""Scratch projects with a generated history, and what their pages hold."""

import json
import re
import subprocess
import sys
from pathlib import Path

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
