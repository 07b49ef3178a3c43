"""Ask git about a repository."""

import subprocess
from pathlib import Path


def git(repo: Path, *arguments: str) -> str:
    """Return git's output, which is empty if there is no git, no repository or no such commit."""
    try:
        done = subprocess.run(["git", "-C", repo, *arguments], capture_output=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        return ""
    return done.stdout.decode(errors="replace")


def git_paths(repo: Path, command: str, *arguments: str) -> list[str]:
    """Return the entries of a git command that lists paths, which may hold any character."""
    return list(filter(None, git(repo, command, "-z", *arguments).split("\0")))


def is_plain_folder(path: Path) -> bool:
    """Tell whether a path is a folder that is the root of no repository, as an archive is."""
    return path.is_dir() and not any((path / name).exists() for name in (".git", "objects", ".hg"))
