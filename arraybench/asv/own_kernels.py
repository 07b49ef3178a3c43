"""Find the kernels of a user's repository, in the `kernel_file` that asv.conf.json names."""

import json
import subprocess
from pathlib import Path
from typing import Any

from asv.console import log

from arraybench.asv.environment import kernel_file, python_of
from arraybench.errors import InputError


def checkout_of(conf: Any, env: Any) -> Path:
    """Return the folder of the commit that `env` holds, or the working tree for --python=same."""
    root = env._build_root if env.can_install_project() else conf.repo
    return Path(root, conf.repo_subdir).resolve()


def declared_in(conf: Any, repo: Any, env: Any, commits: list[str]) -> dict[str, Any]:
    """Return each kernel's dtypes and sizes, at the first of the commits that has any."""
    log.info(f"Looking for kernels in {kernel_file(conf)}")
    env.create()
    complaints = []
    for commit in commits:
        env.install_project(conf, repo, commit)
        python, variables = python_of(env)
        module = ["-P", "-m", "arraybench.asv.declared"]
        command = [python, *module, str(kernel_file(conf)), str(checkout_of(conf, env))]
        done = subprocess.run(command, env=variables, capture_output=True, encoding="utf-8")
        if done.returncode == 0:
            return dict(json.loads(done.stdout))
        complaints += done.stderr.strip().splitlines()[-1:] or ["its process crashed"]
    raise InputError(f"{complaints[0]}. asv measures commits, so commit any change")
