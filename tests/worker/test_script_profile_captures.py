"""Which of a script's functions are captured, and what a capture holds."""

import pickle
import sys
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest
from user_scripts import captured, functions_of, profile_of, reasons_of, write

KINDS = """
    import collections, dataclasses, enum, functools, logging, threading, helper
    def decorate(f):
        @functools.wraps(f)
        def wrapper(*args, **kwargs): return f(*args, **kwargs)
        return wrapper
    @decorate
    def decorated(x): return work(x)
    def make(k):
        def closure(x): return k * work(x)
        return closure
    @functools.lru_cache
    def cached(n): return work(X[:n])
    def recursive(x, n): return recursive(work(x), n - 1) if n else x
    def starred(x, /, *rest, scale=2, **more): return scale * work(x) + rest[0] + more["b"]
    def generator(x): yield work(x)
    def consumer(x): return sum(generator(x))
    def apply(f, x): return f(work(x))
    Pair = collections.namedtuple("Pair", "a b")
    class Mode(enum.Enum): FAST = 1
    def paired(p, mode): return work(p.a) + p.b * mode.value
    @dataclasses.dataclass(frozen=True, slots=True)
    class Data:
        x: np.ndarray
        def method(self): return work(self.x)
        @property
        def size(self): return work(self.x)
        @staticmethod
        def static(x): return work(x)
        @classmethod
        def made(cls, x): return cls(work(x)).x
    class Base:
        def __init__(self): self.x, self.lock, self.log = X, threading.Lock(), logging.getLogger()
        def step(self): return self.x
    class Child(Base):
        def step(self): return work(super().step())
    def same(x): return work(x)
    def lazy(x):
        import late
        return late.SCALE * work(x)
    helper.SCALE = 3
    import late
    late.SCALE = 5
    results = {
        "decorated": decorated(X), "make.closure": make(2)(X), "cached": cached(19_999),
        "recursive": recursive(X, 3), "starred": starred(X, 1, b=2), "consumer": consumer(X),
        "apply": apply(lambda x: x + 1, X), "paired": paired(Pair(X, 1), Mode.FAST),
        "Data.method": Data(X).method(), "Data.size": Data(X).size, "Data.static": Data.static(X),
        "Data.made": Data.made(X), "Child.step": Child().step(), "main.same": same(X),
        "helper.same": helper.same(work, X), "lazy": lazy(X),
    }
    np.savez("results.npz", **results)
"""
HELPER = """
    open(__file__ + ".runs", "a").write("run")
    SCALE = 1
    def same(f, x): return SCALE * f(x)
"""


def replayed(observed, name):
    function, arguments = captured(observed, name)
    rest, more = arguments.pop("rest", ()), arguments.pop("more", {})
    keywords = {"scale": arguments.pop("scale")} if "scale" in arguments else {}
    return function(*arguments.values(), *rest, **keywords, **more)


def test_each_kind_of_function_replays_without_its_modules_running_again(tmp_path, monkeypatch):
    write(tmp_path, {"helper.py": HELPER, "late.py": HELPER})
    observed = profile_of(tmp_path, KINDS)
    monkeypatch.syspath_prepend(tmp_path)
    with np.load(tmp_path / "results.npz") as results:
        assert {name: reasons_of(observed)[name] for name in results} == dict.fromkeys(results)
        for name, expected in results.items():
            np.testing.assert_array_equal(replayed(observed, name), expected, err_msg=name)
    del sys.modules["late"]
    assert functions_of(observed)["recursive"].calls == 1
    assert [each.read_text() for each in tmp_path.glob("*.runs")] == ["run", "run"]


def test_a_call_that_first_imports_a_helper_is_not_captured(tmp_path):
    inside = "def scaled(x):\n    from .values import SCALE\n    return SCALE * sum(x)"
    files = {"late.py": HELPER, "own/values.py": HELPER, "own/steps.py": inside}
    write(tmp_path, files)
    text = """
        from own.steps import scaled
        def once(x):
            import late
            return work(x)
        def changing(x):
            import late
            return late.SCALE * work(x)
        once(X)
        import late
        for late.SCALE in range(3):
            scaled(X), changing(X)
    """
    observed = profile_of(tmp_path, text)
    assert "first to import late.py; import that at the top" in reasons_of(observed)["once"]
    assert reasons_of(observed)["changing"].startswith("it uses late.SCALE,")
    with patch.dict(sys.modules):
        assert replayed(observed, "scaled") == pytest.approx(10_000)
    assert (tmp_path / "own/values.py.runs").read_text() == "run"


def test_a_function_with_effects_or_changing_variables_is_not_replayed(tmp_path):
    text = """
        import logging, os, subprocess, sys
        logging.basicConfig(level="INFO")
        SCALE, COUNT, HISTORY, TABLE = 1, 0, [], np.zeros(10)
        def prints(x, i): work(x); i == 4 and print(i)
        def logs(x, i): work(x); logging.info("step")
        def saves(x, i): np.save("x.npy", work(x))
        def deletes(x, i): work(x); os.remove("x.npy")
        LOG = open("log.txt", "a")
        def appends(x, i): work(x); LOG.write("step")
        def prints_to_a_file(x, i): work(x); print("step", file=LOG)
        def starts(x, i): work(x); os.system("exit")
        def calls_one(x, i): prints(x, i)
        def reads(x, i): return SCALE * work(x)
        def counts(x, i):
            global COUNT
            COUNT += 1
            return work(x)
        def remembers(x, i): HISTORY.append(work(x)[0])
        def fills(x, i): TABLE[i] = work(x)[1]
        def make():
            total = 0
            def adds(x, i):
                nonlocal total
                total += work(x)[1]
            return adds
        def pure(x, i): return work(x)
        every = prints, logs, saves, deletes, appends, prints_to_a_file, starts, calls_one, reads
        every += counts, remembers, fills, make(), pure
        for i in range(5):
            SCALE += i == 2
            for each in every: each(X, i)
    """
    reasons = reasons_of(profile_of(tmp_path, text))
    assert reasons.pop("pure") is None
    starts = {
        **dict.fromkeys(["prints", "logs", "calls_one"], "it prints"),
        **dict.fromkeys(["saves", "deletes"], "it reads or writes files"),
        **dict.fromkeys(["appends", "prints_to_a_file"], "it reads or writes files"),
        "starts": "it starts other processes",
        "reads": "it uses SCALE,",
        "counts": "it uses COUNT,",
        "remembers": "it uses HISTORY,",
        "fills": "it uses TABLE,",
        "make.adds": "it uses total,",
    }
    assert {name: str(reasons[name])[: len(text)] for name, text in starts.items()} == starts


ARRAYS = """{
    "strided": np.arange(90_000.0).reshape(300, 300)[::-2, 1::3],
    "fortran": np.ones((200, 200), order="F"),
    "broadcast": np.broadcast_to(np.arange(200.0), (200, 200)),
    "scalar": np.array(2.0),
    "empty": np.empty((0, 3)),
    "structured": np.ones(9000, [("a", "f8"), ("b", "i1")]),
    "field": np.ones(9000, [("a", "f8"), ("b", "i1")])["a"],
    "objects": np.array([1, "a", None] * 9000, object),
    "dates": np.arange(9000).astype("M8[s]"),
    "swapped": np.arange(9000, dtype=">f8"),
    "texts": np.array(["ab", "c"] * 9000),
    "masked": np.ma.masked_less(np.arange(9000.0), 5),
    "list": list(range(200_000)),
}"""


def test_arguments_of_any_layout_are_captured_as_they_were_before_the_call(tmp_path):
    text = f"def f(given):\n    work(X); given['fortran'] += 1; given.clear()\nf({ARRAYS})"
    given = captured(profile_of(tmp_path, text), "f")[1]["given"]
    expected = eval(ARRAYS)
    for name, value in expected.items():
        assert type(given[name]) is type(value)
        np.testing.assert_array_equal(given[name], value, strict=True, err_msg=name)
    for name in ("strided", "fortran", "broadcast"):
        assert given[name].strides == expected[name].strides


def test_captures_stay_within_the_limit(tmp_path):
    text = """
        def large(x): return work(x[:20_000])
        def small(x): return work(x)
        for i in range(5):
            large(np.ones(1_000_000))
            small(X + i)
    """
    reasons = reasons_of(profile_of(tmp_path, text, limit="500 kb"))
    assert reasons["small"] is None
    assert "raise --capture-limit" in reasons["large"]
    files = (each for each in (tmp_path / "captures").iterdir() if each.suffix != ".json")
    assert sum(each.stat().st_size for each in files) <= 500_000


def test_an_argument_that_cannot_be_pickled_is_named_when_it_is_used(tmp_path):
    text = """
        def f(x, numbers): return work(x) * next(numbers)
        f(X, (i for i in range(3)))
    """
    function, arguments = captured(profile_of(tmp_path, text), "f")
    with pytest.raises(Exception, match="it uses a generator, which cannot be captured"):
        function(**arguments)


def test_only_a_function_that_matters_keeps_a_capture(tmp_path):
    observed = profile_of(
        tmp_path,
        """
        def brief(x):
            return x[0]
        def late(x, times):
            return [work(x) for _ in range(times)]
        brief(X), late(X, 0), late(X, 0), late(X, 10)
        """,
    )
    (capture,) = observed.definitions["late"].captures
    assert list((tmp_path / "captures").glob("*.pickle")) == [Path(capture.path)]
    assert pickle.loads(Path(capture.path).read_bytes())[1]["times"] == 10
