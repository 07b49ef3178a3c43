"""Prepare the checkout of a user's commit, so that nothing tracked comes from the working tree."""

import filecmp
import json
import os
import re
import shutil
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache
from importlib.metadata import distribution, packages_distributions
from pathlib import Path
from typing import Any

from arraybench.asv import startup
from arraybench.asv.startup import committed_copy, holds_libraries
from arraybench.errors import InputError
from arraybench.git import git_paths

_PACKAGING = ("pyproject.toml", "setup.cfg", "setup.py")
_PACKAGE_NAME = re.compile(r"""\bname\s*=\s*["']?([\w.-]+)""", re.IGNORECASE)


class Checkout:
    """The folder in which an environment holds a commit, and the working tree that it is from."""

    def __init__(self, conf: Any, env: Any) -> None:
        self._environment = Path(env._path).resolve()
        self._root = Path(env._build_root).resolve()
        # A repository that is named by its URL has no working tree.
        self._tree = Path(conf.repo).resolve() if Path(conf.repo).is_dir() else None

    def in_place_of(self, folder: Path) -> Path | None:
        """Return the commit's version of a folder, if that is in the working tree."""
        if self._tree and folder.resolve().is_relative_to(self._tree):
            return committed_copy(folder.resolve(), self._tree, self._root)
        return None

    @property
    def working_folder(self) -> Path:
        """Return the folder that relative paths start from: the commit's version of asv's own."""
        return self.in_place_of(Path.cwd()) or self._root

    def guarded(self, variables: Mapping[str, str]) -> dict[str, str]:
        """Add `startup.py` to the variables of a process that runs the commit's code."""
        folder = self._environment / "startup"
        folder.mkdir(exist_ok=True)
        shutil.copyfile(startup.__file__, folder / "sitecustomize.py")
        settings = {
            "environment": str(self._environment),
            "checkout": str(self._root),
            "tree": self._tree and str(self._tree),
            "modules": self._modules(),
        }
        (folder / startup.SETTINGS).write_text(json.dumps(settings))
        path = os.pathsep.join(filter(None, (str(folder), variables.get("PYTHONPATH"))))
        return {**variables, "PYTHONPATH": path}

    def link_untracked(self) -> None:
        """Link to what git does not track, such as large data, which then serves every commit."""
        if self._tree:
            for name in git_paths(self._tree, "ls-files", "--others", "--directory"):
                self._link(self._tree / name, self._root / name)

    def _link(self, source: Path, link: Path) -> None:
        is_code = source.name == "__pycache__" or source.suffix in (".py", ".pyc")
        # A folder of the commit may itself be a link, which would lead out of the checkout.
        is_outside = not link.parent.resolve().is_relative_to(self._root)
        if is_code or is_outside or link.is_symlink() or source == self._environment.parent:
            return
        with suppress(OSError):  # the commit has its own, or the function will name what it lacks
            if source.is_dir() and (link.is_dir() or self._environment.is_relative_to(source)):
                for child in source.iterdir():
                    self._link(child, link / child.name)
            else:
                link.parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(source, source.is_dir())

    def check_opened(self, listing: Path) -> list[str]:
        """Refuse a commit that used the working tree in its place. Return the untracked data."""
        tree, untracked = self._tree, []
        for name, is_code in map(json.loads, dict.fromkeys(listing.read_text().splitlines())):
            file = Path(name)
            if not (tree and file.is_relative_to(tree)) or file.is_relative_to(self._environment):
                continue
            if not file.is_file() or "__pycache__" in file.parts:
                continue
            relative = file.relative_to(tree).as_posix()
            if copy := committed_copy(file, tree, self._root):
                if not filecmp.cmp(file, copy, shallow=False):
                    raise InputError(
                        f"the code reads {relative} from the working tree, where it differs from "
                        "this commit's; name it by a relative path, or by a path from __file__"
                    )
            elif not holds_libraries(file.parent, tree):
                if is_code or git_paths(tree, "ls-files", "--", f":(literal){relative}"):
                    raise InputError(
                        f"the code takes {relative} from the working tree, and this commit lacks "
                        "it; commit it, or keep it outside the repository if it never changes"
                    )
                untracked.append(relative)
        return untracked

    def _modules(self) -> dict[str, str]:
        """Map each name that the commit's modules could have to the folder that gives it."""
        files = set(map(Path, git_paths(self._root, "ls-files", "--recurse-submodules")))
        packaging = (self._root / file for file in files if file.name in _PACKAGING)
        texts = (file.read_text("utf-8", "replace") for file in packaging if file.is_file())
        own = {_normalised(name) for text in texts for name in _PACKAGE_NAME.findall(text)}

        @cache
        def is_a_library(name: str) -> bool:
            """Tell whether a file such as examples/jax.py merely shares a library's name."""
            packages = _installed().get(name, [])
            is_foreign = not any(_normalised(p) in own or self._was_built_here(p) for p in packages)
            is_pythons = name in (*sys.stdlib_module_names, "__main__", "sitecustomize")
            return is_pythons or (bool(packages) and is_foreign)

        return {
            ".".join(parts): folder.as_posix()
            for folder, parts in _importable(files)
            if not is_a_library(parts[0])
        }

    def _was_built_here(self, package: str) -> bool:
        origin = distribution(package).read_text("direct_url.json") or ""
        return bool(self._tree and re.search(f'"{re.escape(self._tree.as_uri())}["/]', origin))


def _importable(files: set[Path]) -> Iterator[tuple[Path, tuple[str, ...]]]:
    """Yield each folder that could be on the path, with each module's dotted name from there."""
    for file in sorted(each for each in files if each.suffix == ".py"):
        module = file.parent if file.stem == "__init__" else file.with_suffix("")
        for folder in module.parents:
            if folder == Path() or folder / "__init__.py" not in files:
                yield folder, module.relative_to(folder).parts


@cache
def _installed() -> Mapping[str, list[str]]:
    return packages_distributions()


def _normalised(package: str) -> str:
    return re.sub(r"[-_.]+", "-", package).lower()
