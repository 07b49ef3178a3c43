"""In a user's repository, nothing that git tracks comes from outside the commit being measured."""

import shutil
import sys
from pathlib import Path
from subprocess import run
from types import SimpleNamespace

import pytest
from repositories import OwnRepository

from arraybench.asv.checkout import Checkout
from arraybench.asv.startup import OPENED_VARIABLE
from arraybench.errors import InputError

ONCE = "run -a repeat=1 -b 'numpy'"
# As setuptools writes for an editable install whose packages are not in one folder.
FINDER = """
import importlib.util as util
class Finder:
    def find_spec(name, path=None, target=None):
        return util.spec_from_file_location(name, {file!r}) if name == "physics" else None
sys.meta_path.append(Finder)
"""


class Commit:
    """A checkout of a commit whose files say "old", beside a working tree that says "new"."""

    def __init__(self, folder):
        self.repo = repo = OwnRepository(folder)
        self.tree, self.outside = repo.path, folder / "outside"
        environment = repo.path / ".asv/env/one"
        repo.write("pyproject.toml", '[project]\nname = "My_Physics"')
        repo.write("examples/msgspec/__init__.py", "raise RuntimeError('no library')")
        self._write("old")
        repo.commit()
        repo.git("clone", ".", str(environment / "project"))
        self._write("new")
        repo.write("lib/later.py", "")
        repo.write("later.txt", "")
        repo.commit()
        env = SimpleNamespace(_path=environment, _build_root=environment / "project")
        self.checkout = Checkout(SimpleNamespace(repo=repo.path), env)

    def _write(self, word):
        for name in ("lib/physics/__init__.py", "lib/physics/inner.py", "lib/space/part.py"):
            self.repo.write(name, f"WORD = {word!r}")
        self.repo.write("data/word.txt", word)

    def python(self, code):
        """Returns what the code prints, and the untracked files that it reads."""
        (listing := self.tree.parent / "opened").write_text("")
        self.checkout.link_untracked()
        done = run(
            [sys.executable, "-P", "-c", f"import sys\n{code}"],
            env=self.checkout.guarded({OPENED_VARIABLE: str(listing)}),
            cwd=self.checkout.working_folder,
            capture_output=True,
            text=True,
        )
        return (done.stdout + done.stderr).strip(), self.checkout.check_opened(listing)


@pytest.fixture
def commit(tmp_path):
    return Commit(tmp_path)


def test_the_working_trees_modules_give_way_to_the_commits(commit):
    on_the_path = f"sys.path.insert(0, {str(commit.tree / 'lib')!r})"
    by_a_finder = FINDER.format(file=str(commit.tree / "lib/physics/__init__.py"))
    for setup, module in (
        (on_the_path, "physics.inner"),
        (on_the_path, "space.part"),
        (by_a_finder, "physics"),
        (by_a_finder, "physics.inner"),
        ("sys.path.append('lib')", "physics"),
    ):
        assert commit.python(f"{setup}\nimport {module} as m; print(m.WORD)") == ("old", [])
    assert "later.py is not in this commit" in commit.python(f"{on_the_path}; import later")[0]


@pytest.mark.parametrize("where", ["outside", "tree/.venv"])
def test_a_copy_of_a_tracked_package_is_refused_even_if_the_error_is_caught(commit, where):
    folder = commit.outside if where == "outside" else commit.tree / ".venv"
    shutil.copytree(commit.tree / "lib", folder)
    (folder / "pyvenv.cfg").touch()
    code = f"sys.path.append({str(folder)!r})\ntry: import physics\nexcept BaseException: pass"
    printed, _ = commit.python(f"{code}\nprint('went on')")
    assert printed.endswith("PYTHONPATH=lib")
    assert "went on" not in printed


def test_an_installed_release_of_the_project_is_refused_and_a_library_is_not(commit, monkeypatch):
    shutil.copytree(commit.tree / "lib", commit.outside)
    (commit.outside / "my_physics-1.dist-info").mkdir()
    (commit.outside / "my_physics-1.dist-info/METADATA").write_text("Name: my-physics")
    monkeypatch.syspath_prepend(commit.outside)
    installed = {"physics": ["my-physics"], "msgspec": ["msgspec"]}
    monkeypatch.setattr("arraybench.asv.checkout._installed", lambda: installed)
    code = f"sys.path.append({str(commit.outside)!r}); import physics"
    assert "from a copy outside the commit" in commit.python(code)[0]
    assert commit.python("import msgspec; print(msgspec.__name__)") == ("msgspec", [])


def test_a_relative_path_reads_the_commits_file_or_else_an_untracked_one(commit):
    commit.repo.write(".gitignore", "*.big\n.asv/\n")
    names = ["data/ignored.big", "more/untracked.txt", ".asv/beside.txt"]
    for name in names:
        commit.repo.write(name, "data")
    code = f"print(*(open(name).read() for name in {['data/word.txt', *names]}))"
    assert commit.python(code) == ("old data data data", names)
    assert "No such file" in commit.python("open('later.txt')")[0]


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("open({tree!r} + '/data/word.txt')", "reads data/word.txt from the working tree"),
        ("import runpy; runpy.run_path({tree!r} + '/lib/space/part.py')", "reads lib/space/part"),
        ("open({tree!r} + '/later.txt')", "this commit lacks it"),
        ("import runpy; runpy.run_path('build/made.py')", "takes build/made.py"),
        ("import ctypes; ctypes.CDLL('./made.so')", "takes made.so"),
    ],
)
def test_a_tracked_file_or_any_code_from_the_working_tree_is_refused(commit, code, words):
    commit.repo.write("build/made.py", "")
    commit.repo.write("made.so", "")
    with pytest.raises(InputError, match=words):
        commit.python(code.format(tree=str(commit.tree)))


@pytest.mark.slow
def test_a_slowdown_in_data_or_in_a_package_is_measured_at_its_commit(tmp_path):
    repo = OwnRepository(tmp_path)
    body = "import physics", "time.sleep(FROM_DATA + physics.WAIT)", "return x * SCALE"
    above = "FROM_DATA = float(open('wait.txt').read()); SCALE = float(open('scale.txt').read())"
    repo.set_kernel(*body, above=above)
    ordinary = "import physics\ndef track_wait(): return physics.WAIT"
    repo.write("benchmarks/__init__.py", "")
    repo.write("benchmarks/plain.py", ordinary)
    commits = []
    for wait in (0.0, 0.02):
        repo.write("wait.txt", str(wait))
        repo.write("lib/physics.py", f"WAIT = {wait}")
        commits.append(repo.commit())
    repo.write("scale.txt", "2")
    # The working tree is broken, so only the commits' own files can have been used.
    repo.write("wait.txt", "no number")
    repo.write("lib/physics.py", "raise RuntimeError")

    repo.more_variables["PYTHONPATH"] = str(shutil.copytree(repo.path / "lib", tmp_path / "copy"))
    shutil.rmtree(repo.path / "benchmarks")
    assert "PYTHONPATH=lib" in repo.asv(ONCE, status=1)
    repo.git("checkout", "benchmarks")
    repo.more_variables["PYTHONPATH"] = f"lib:{tmp_path / 'copy'}"
    output = repo.asv("continuous -a repeat=1 -b 'numpy' -b plain", *commits, status=1)
    assert "Git does not track scale.txt" in output
    assert [line for line in output.splitlines() if line.startswith("| + ") and "plain" in line]
    times = {run.header.commit: next(iter(run.points.values())).median_s for run in repo.runs()}
    assert times[commits[0]] < 0.04 <= times[commits[1]]


@pytest.mark.slow
def test_a_commit_that_reads_the_working_tree_gets_no_time(tmp_path):
    repo = OwnRepository(tmp_path)
    repo.write("scale.txt", "2")
    repo.set_kernel(f"return x * float(open({str(Path(repo.path, 'scale.txt'))!r}).read())")
    repo.commit()
    repo.write("scale.txt", "3")
    for words, status in ((ONCE, 2), ("check", 1)):
        assert "name it by a relative path" in repo.asv(words, status=status)
    assert repo.runs() == []
