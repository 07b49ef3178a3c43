"""Read an asv configuration, for a command that runs asv elsewhere."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from asv import util
from asv.config import Config

from arraybench.errors import InputError
from arraybench.git import git

_PLUGIN = ".arraybench.asv.plugin"


@dataclass(frozen=True)
class Project:
    """The paths that an asv configuration names."""

    config: Path
    repo: Path
    results: Path

    def commits(self, names: list[str]) -> list[str]:
        """Resolve names and ranges to hashes, oldest first. A single name is that commit alone."""
        if not shutil.which("git"):
            raise InputError("cannot find git; install it")
        found: list[str] = []
        for name in names:
            walk = ["--first-parent", "--reverse"] if ".." in name else ["--max-count=1"]
            if not (listed := git(self.repo, "rev-list", *walk, "--end-of-options", name, "--")):
                raise InputError(
                    f"{name!r} names no commit in {self.repo}; give one, or a range such as "
                    "HEAD~3..HEAD"
                )
            found += listed.split()
        return list(dict.fromkeys(found))


def read_project(config: Path | None) -> Project:
    """Read the given or the usual configuration, and check that it loads the plugin."""
    usual = (path for path in map(Path, ("asv.conf.json", "asv.conf.jsonc")) if path.exists())
    path = config.expanduser() if config else next(usual, Path("asv.conf.json"))
    if not path.is_file():
        raise InputError(f"there is no {path}; run this in a checkout, or name one with --config")
    try:
        conf = Config.load(str(path))
    except (util.UserError, ValueError, TypeError) as error:
        raise InputError(f"{path} cannot be used ({error}); correct it") from error
    if _PLUGIN not in conf.plugins:
        raise InputError(f'{path} does not load arraybench; add "{_PLUGIN}" to its "plugins"')
    path = path.absolute()
    return Project(path, path.parent / conf.repo, path.parent / conf.results_dir)
