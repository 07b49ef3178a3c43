"""An asv environment that runs each commit's code on the libraries already installed."""

import os
import shutil
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from asv import util
from asv.console import log
from asv.environment import Environment, EnvironmentUnavailable, ExistingEnvironment

from arraybench.measure.origin import ROOT_VARIABLE

_PIP_INSTALL = "-m pip install --quiet --no-deps --no-build-isolation --no-index --no-compile"


class CurrentInterpreter(Environment):  # type: ignore[misc]
    """Needs no network, and no second copy of several gigabytes of CUDA libraries."""

    tool_name = "current"

    def __init__(
        self, conf: Any, python: str, requirements: dict[str, str], tagged_env_vars: Any
    ) -> None:
        if requirements or python != "{}.{}".format(*sys.version_info):
            raise EnvironmentUnavailable(
                'the environment type "current" has one Python and one version of each library; '
                "install the ones to measure, and leave out --python, pythons and matrix"
            )
        self._requirements = requirements
        super().__init__(conf, python, requirements, tagged_env_vars)
        self._site = Path(self._path) / "site"

    def check_presence(self) -> bool:
        return Path(self._path).is_dir()

    def _setup(self) -> None:
        Path(self._path).mkdir(parents=True)

    def install_project(self, conf: Any, repo: Any, commit_hash: str) -> None:
        if self.installed_commit_hash == commit_hash and self._site.is_dir():
            return
        self._set_installed_commit_hash(None)
        self.checkout_project(repo, commit_hash)
        if self._site.exists():
            shutil.rmtree(self._site)
        log.info(f"Installing {commit_hash[:8]} into {self.name}")
        source = Path(self._build_root) / self._repo_subdir
        self.run([*_PIP_INSTALL.split(), "--target", str(self._site), str(source)], cwd=self._path)
        self._set_installed_commit_hash(commit_hash)

    def variables(self, inherited: Mapping[str, str]) -> dict[str, str]:
        path = os.pathsep.join(filter(None, (str(self._site), inherited.get("PYTHONPATH"))))
        return {**inherited, "PYTHONPATH": path, ROOT_VARIABLE: str(self._site)}

    def run(self, args: list[str], **kwargs: Any) -> Any:
        kwargs["env"] = self.variables({**kwargs.get("env", os.environ), **self._global_env_vars})
        return util.check_output([sys.executable, *args], **kwargs)


def python_of(env: Any) -> tuple[str, dict[str, str]]:
    """The interpreter of any asv environment, and the variables to start it with."""
    variables = {**os.environ, **env.env_vars}
    if isinstance(env, CurrentInterpreter):
        return sys.executable, env.variables(variables)
    if isinstance(env, ExistingEnvironment):
        return env._executable, variables
    variables.pop("PYTHONPATH", None)
    return env.find_executable("python"), variables
