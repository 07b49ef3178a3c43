"""A script runs under the profiler as it does under Python, however it starts and ends."""

import pytest
from user_scripts import functions_of, plainly, profile, write

from arraybench.results.script import Ending

WHERE = """\
    import atexit, os, sys
    def show(file=__file__):
        main = sys.modules["__main__"]
        print(sys.argv, file, __name__, __package__, sys.path[0], os.getcwd())
        print(vars(main) is globals(), "numpy" in sys.modules)
    print(sorted(globals()))
    show()
    atexit.register(show)
"""
PACKAGE = {
    "pkg/__init__.py": "import sys; print(sys.argv)",
    "pkg/helper.py": "def twice(x):\n    return 2 * x",
    "pkg/mod.py": "    from .helper import twice\n" + WHERE,
    "pkg/__main__.py": "    from . import helper\n" + WHERE,
}
RAISES = """\
    def inner(x):
        y = x + 1
        return {}[y] + 1
    def outer():
        try:
            return inner(1)
        except KeyError as error:
            raise ValueError("secret") from error
    outer()
"""
FEATURES = """\
    import asyncio, inspect, pickle, sys, warnings
    class Noisy:
        def __del__(self):
            print("freed")
    def names(a, *rest, b=2):
        "Its docstring."
        c = Noisy()
        del c
        c = 3
        return locals()
    def last():
        try:
            return 1
        finally:
            return 2
    def warns():
        warnings.warn("old", stacklevel=2)
        return sys._getframe(1).f_code.co_name
    def deep(n):
        return n and 1 + deep(n - 1)
    def endless():
        return endless()
    async def waits():
        return last()
    print(names(1), names.__doc__, inspect.getsource(last), warns(), deep(900))
    try:
        endless()
    except RecursionError:
        print(asyncio.run(waits()), pickle.loads(pickle.dumps(last))())
"""
SAME = {
    "arguments": ({"main.py": WHERE}, ["./main.py", "--check", "-h", "--", "a, b", ""]),
    "spaces": ({"my dir/my script.py": WHERE}, ["my dir/my script.py"]),
    "module": (PACKAGE, ["-m", "pkg.mod", "-m", "x"]),
    "package": (PACKAGE, ["-m", "pkg"]),
    "bom and crlf": ({"main.py": b"\xef\xbb\xbfdef f():\r\n  return '\xc3\xa9'\r\nprint(f())"}, []),
    "latin-1": ({"main.py": b"# coding: latin-1\ndef f():\n  return '\xe9'\nprint(f())"}, []),
    "traceback": ({"main.py": RAISES}, []),
    "syntax error": ({"main.py": "def f(:\n  pass\n"}, []),
    "syntax error in a helper": ({"main.py": "import bad", "bad.py": "x = = 1\n"}, []),
    "fork": ({"main.py": "import os\nprint(os.wait()[1]) if os.fork() else exit(3)"}, []),
    "features": ({"main.py": FEATURES}, []),
    "a helper named as a module of Python's": (
        {
            "main.py": "import statistics, psutil\nprint(statistics.OWN, psutil.OWN)",
            "statistics.py": "OWN = 1",
            "psutil.py": "OWN = 2",
        },
        [],
    ),
}


@pytest.mark.parametrize(("files", "words"), SAME.values(), ids=SAME)
def test_the_output_is_that_of_plain_python(tmp_path, capfd, files, words):
    write(tmp_path, files)
    observed = profile(tmp_path, *words)
    printed = capfd.readouterr()
    plain = plainly(tmp_path, *words)
    assert (printed.out, printed.err) == (plain.stdout, plain.stderr)
    assert (observed.profile.ending is Ending.FINISHED) == (plain.returncode == 0)


ENDINGS = {
    "sys.exit(0)": None,
    "os._exit(0)": None,
    "sys.exit(3)": "exited with code 3 in main.py, line 6",
    "sys.exit('secret')": "exited with code 1 in main.py, line 6",
    "os._exit(4)": "exited with code 4",
    "{}['secret']": "raised KeyError in main.py, line 6",
    "sys.stdin = open(os.devnull); input()": "asked for input in main.py, line 6, and got none",
    "raise KeyboardInterrupt": "was interrupted in main.py, line 6",
    "wait_for_a_report(); os.kill(os.getpid(), 9)": "was ended by a signal (Killed",
    "wait_for_a_report(); os.execv(sys.executable, ['python', '-V'])": "left Python abruptly",
}


@pytest.mark.parametrize(("line", "cause"), ENDINGS.items())
def test_each_ending_is_named_and_keeps_what_was_learnt(tmp_path, line, cause):
    text = f"""\
        import os, sys, time; REPLY = "captures/reply.json"
        def first(): time.sleep(0.05)
        def wait_for_a_report():
            while not os.path.exists(REPLY) or "first" not in open(REPLY).read(): time.sleep(0.01)
        first()
        {line}
    """
    write(tmp_path, {"main.py": text})
    observed = profile(tmp_path)
    found = observed.profile.cause
    assert found is None if cause is None else found.startswith(cause)
    assert "secret" not in str(found)
    assert functions_of(observed)["first"].calls == 1


def test_a_script_may_change_its_folder_and_close_its_descriptors(tmp_path):
    text = """\
        import os, sys, time
        os.chdir("data")
        os.closerange(3, 100)
        def slow(n):
            time.sleep(0.05)
        with open("out.txt", "a") as file:
            slow(1)
            file.write("once")
        sys.stdout.close()
    """
    write(tmp_path, {"main.py": text, "data/out.txt": ""})
    assert functions_of(profile(tmp_path))["slow"].reason is None
    assert (tmp_path / "data/out.txt").read_text() == "once"
