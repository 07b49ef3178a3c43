"""Try the kernels of a user's repository, in the `kernel_file` that asv.conf.json names."""

import json
import subprocess
from collections.abc import Iterable
from itertools import product
from pathlib import Path
from typing import Any

from asv.console import log

from arraybench.asv.checkout import Checkout
from arraybench.asv.environment import kernel_file, process_in
from arraybench.asv.startup import OPENED_VARIABLE
from arraybench.errors import InputError
from arraybench.system.cleanup import scratch_folder

IN_A_CHECKOUT = (
    "asv measures each commit in its own checkout, so commit any change, "
    "and name a file outside the repository by its absolute path"
)


def checkout_of(conf: Any, env: Any) -> Path:
    """Return the folder of the commit that `env` holds, or the working tree for --python=same."""
    root = env._build_root if env.can_install_project() else conf.repo
    return Path(root, conf.repo_subdir).resolve()


def declared_in(conf: Any, repo: Any, env: Any, commits: list[str]) -> dict[str, Any]:
    """Return each kernel's dtypes, sizes and fault, at the first of the commits that has any."""
    log.info(f"Looking for kernels in {kernel_file(conf)}")
    env.create()
    complaints = []
    for commit in commits or [repo.get_hash_from_name(name) for name in conf.branches]:
        env.install_project(conf, repo, commit)
        done = _try_kernels(conf, env)
        if done.returncode == 0:
            return dict(json.loads(done.stdout))
        complaints += done.stderr.strip().splitlines()[-1:] or ["its process crashed"]
    raise InputError(
        f"{complaints[0]}. {IN_A_CHECKOUT}" if env.can_install_project() else complaints[0]
    )


def declared_points(conf: Any, env: Any) -> set[tuple[str, str, int]]:
    """Return each kernel, dtype and size that the commit in `env` declares, if it can be loaded."""
    done = _try_kernels(conf, env)
    declared = json.loads(done.stdout) if done.returncode == 0 else {}
    return {point for name, lists in declared.items() for point in product([name], *lists[:2])}


def check_files(conf: Any, env: Any, kernels: Iterable[str] = ()) -> list[str]:
    """Refuse kernels that read the working tree's tracked files. Return the untracked they read."""
    if not kernel_file(conf) or not env.can_install_project():
        return []
    with scratch_folder() as scratch:
        (listing := scratch / "opened").touch()
        # If this fails, the sweep fails too, and says why.
        _try_kernels(conf, env, *kernels, variables={OPENED_VARIABLE: str(listing)})
        return Checkout(conf, env).check_opened(listing)


def _try_kernels(
    conf: Any, env: Any, *kernels: str, variables: dict[str, str] | None = None
) -> "subprocess.CompletedProcess[str]":
    if env.can_install_project():
        Checkout(conf, env).link_untracked()
    arguments = str(kernel_file(conf)), str(checkout_of(conf, env)), *kernels
    process = process_in(conf, env, "arraybench.asv.declared", *arguments)
    process["env"] |= variables or {}
    return subprocess.run(**process, capture_output=True, encoding="utf-8", errors="replace")
