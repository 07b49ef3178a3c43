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
