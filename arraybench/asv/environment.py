"""Use asv's environments, and add one that runs each commit on the installed libraries."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from asv import util
from asv.console import log
from asv.environment import Environment, EnvironmentUnavailable, ExistingEnvironment, get_env_name

from arraybench.asv.checkout import Checkout
from arraybench.asv.startup import SUITE_VARIABLE
from arraybench.errors import InputError
from arraybench.system.import_check import ROOT_VARIABLE

# Replaces env_dir, for machines that share a checkout and must not share an installed commit.
ENV_DIR_VARIABLE = "ARRAYBENCH_ENV_DIR"
_PIP_INSTALL = "-m pip install --quiet --no-deps --no-build-isolation --no-index --no-compile"


class CurrentInterpreter(Environment):  # type: ignore[misc]
    """An asv environment that installs only the commit, on this interpreter's libraries.

    It needs no network, and no second copy of several gigabytes of CUDA libraries.
    """

    tool_name = "current"

    def __init__(
        self, conf: Any, python: str, requirements: dict[str, str], tagged_env_vars: Any
    ) -> None:
        if requirements or python != "{}.{}".format(*sys.version_info):
            raise EnvironmentUnavailable(
                'the environment type "current" has one Python and one version of each library; '
                "leave out --python, pythons and matrix, or use --config asv-matrix.conf.json"
            )
        self._requirements = requirements
        super().__init__(conf, python, requirements, tagged_env_vars)
        self._site = Path(self._path) / "site"
        # A repository with a kernel_file need not be a package, so its checkout is used as it is.
        self._installs = not kernel_file(conf)
        self._conf = conf

    @property
    def _checkout(self) -> Path:
        return Path(self._build_root, self._repo_subdir)

    def check_presence(self) -> bool:
        """Tell whether its folder exists."""
        return Path(self._path).is_dir()

    def _setup(self) -> None:
        Path(self._path).mkdir(parents=True)

    def install_project(self, conf: Any, repo: Any, commit_hash: str) -> None:
        """Check a commit out, and install it into a folder of its own."""
        # A checkout that is used as it is may hold old links, and files that its code wrote.
        if self._installs and self.installed_commit_hash == commit_hash and self._site.is_dir():
            return
        self._set_installed_commit_hash(None)
        self.checkout_project(repo, commit_hash)
        if self._site.exists():
            shutil.rmtree(self._site)
        self._site.mkdir()
        if self._installs:
            log.info(f"Installing {commit_hash[:8]} into {self.name}")
            folders = "--target", str(self._site), str(self._checkout)
            self.run([*_PIP_INSTALL.split(), *folders], cwd=self._path)
        self._set_installed_commit_hash(commit_hash)

    def variables(self, inherited: Mapping[str, str]) -> dict[str, str]:
        """Return the environment variables with which Python imports the installed commit."""
        given = list(filter(None, inherited.get("PYTHONPATH", "").split(os.pathsep)))
        if self._installs:
            path = os.pathsep.join((str(self._site), *given))
            return {**inherited, "PYTHONPATH": path, ROOT_VARIABLE: str(self._site)}
        # The process starts in the checkout, where a relative entry may lead nowhere.
        given += [str(Path(each).resolve()) for each in given]
        own = map(Checkout(self._conf, self).in_place_of, map(Path, filter(None, given + sys.path)))
        folders = self._checkout / "src", self._checkout, *filter(None, own), *given
        return {**inherited, "PYTHONPATH": os.pathsep.join(dict.fromkeys(map(str, folders)))}

    def run(self, args: list[str], **kwargs: Any) -> Any:
        """Run this interpreter on the installed commit, and return its output."""
        variables = self.variables({**kwargs.pop("env", os.environ), **self._global_env_vars})
        if not self._installs:
            suite = {SUITE_VARIABLE: str(Path(self._conf.benchmark_dir).resolve())}
            variables = Checkout(self._conf, self).guarded(variables | suite)
        # Without this variable, asv's script takes PYTHONPATH, and so the commit, off its path.
        variables.setdefault("ASV_PYTHONPATH", variables["PYTHONPATH"])
        return util.check_output([sys.executable, *args], env=variables, **kwargs)


def kernel_file(conf: Any) -> str | None:
    """Return the configured file of a user's own kernels, relative to their repository."""
    file = getattr(conf, "kernel_file", None)
    if file is not None and not (isinstance(file, str) and file and not Path(file).is_absolute()):
        raise util.UserError(
            'kernel_file must be one path from the root of the repository, such as "mine.py"'
        )
    return file


def process_in(conf: Any, env: Any, module: str, *arguments: str) -> dict[str, Any]:
    """Return the arguments of `subprocess.Popen` that run a module on the commit in `env`."""
    python, variables = _python_of(env)
    # -P keeps the current folder, and so the working tree's code, off the path.
    process = {"args": [python, "-P", "-m", module, *arguments], "stdin": subprocess.DEVNULL}
    if not kernel_file(conf) or not env.can_install_project():
        return {**process, "env": variables}
    checkout = Checkout(conf, env)
    return {**process, "env": checkout.guarded(variables), "cwd": checkout.working_folder}


def _python_of(env: Any) -> tuple[str, dict[str, str]]:
    """Return the interpreter of any asv environment, and the variables to start it with."""
    variables = {**os.environ, **env.env_vars}
    if isinstance(env, CurrentInterpreter):
        return sys.executable, env.variables(variables)
    if isinstance(env, ExistingEnvironment):
        return env._executable, variables
    variables.pop("PYTHONPATH", None)
    return env.find_executable("python"), variables


def check_pins(env: Any) -> None:
    """Refuse an environment in which installing the commit replaced a version of the matrix."""
    for name, pin in env.requirements.items():
        if not re.fullmatch(r"\d+(\.\d+)*", pin):
            continue
        package = name.removeprefix("pip+")
        code = f"import importlib.metadata as m; print(m.version({package!r}))"
        found = _printed(_python_of(env)[0], code) or "none"
        if re.sub(r"(\.0)*(\+.*)?$", "", found) != re.sub(r"(\.0)*$", "", pin):
            raise InputError(
                f"the matrix asks for {package} {pin}, but {env.name} has {found} once the commit "
                "is installed; choose a version that pyproject.toml allows"
            )


@cache
def _version_of(python: str) -> str:
    return _printed(python, "import sys; print('%d.%d' % sys.version_info[:2])")


# asv names an existing environment by its path, in results that get published.
PATCHES: dict[str, Callable[..., Any]] = {
    "environment.ExistingEnvironment.python": lambda _, env: _version_of(env._executable),
    "environment.ExistingEnvironment.name": lambda _, env: get_env_name(
        env.tool_name, env.python, {}, env._tagged_env_vars
    ),
}


def _printed(python: str, code: str) -> str:
    return subprocess.run([python, "-I", "-c", code], capture_output=True, text=True).stdout.strip()
