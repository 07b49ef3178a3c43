"""Generated programs give NumPy's results on each library, or are refused.

For other seeds, set for example ARRAYBENCH_SEEDS=100:400 and select one test with `-k`.
ARRAYBENCH_FEATURES=views,loops narrows the programs, and `-s` prints each refusal.
"""

import inspect
import os

import numpy as np
import programs
import pytest
from processes import with_backend_apart

from arraybench.adapter.base import Unsupported

LEAST_SHARE = 0.6


def outcome(backend, function, arguments):
    """Return "same", or a sentence that starts with "refused" or "wrong"."""
    expected = function(*map(np.copy, arguments))
    try:
        compiled = backend.compile("mine", function, "float64")
        given = tuple(backend.upload(each.copy()) for each in arguments)
        outputs = backend.restore_dtypes(compiled, given, compiled(*given))
    except Exception as error:
        told = error if isinstance(error, Unsupported) else backend.explain(error)
        return f"refused: {told}" if told else f"wrong: {type(error).__name__}: {error}"
    for position, (output, wanted) in enumerate(zip(outputs, expected, strict=True)):
        is_number = isinstance(output, int | float | np.generic)
        found = np.asarray(output) if is_number else backend.download(output)
        if found.dtype != wanted.dtype or not np.array_equal(found, wanted):
            return f"wrong: result {position} is {found!r}, and NumPy's is {wanted!r}"
    return "same"


def check_programs(backend, seeds, features, folder):
    same, wrong = 0, {}
    for seed in seeds:
        function, arguments = programs.program_for(seed, folder, features)
        found = outcome(backend, function, arguments)
        same += found == "same"
        if found.startswith("wrong"):
            wrong[seed] = f"seed {seed}:\n{inspect.getsource(function)}{found}"
        elif found != "same":
            print(f"seed {seed}: {found}")
    print(f"{same} of {len(seeds)} ran")
    assert not wrong, f"seeds {list(wrong)}\n\n" + "\n\n".join(sorted(wrong.values(), key=len)[:3])
    assert same >= LEAST_SHARE * len(seeds)


def case(name, first, last, *marks):
    return pytest.param(name, range(first, last), marks=marks, id=f"{name}-{first}-{last}")


@pytest.mark.parametrize(
    ("name", "seeds"),
    [
        case("jax-cpu", 0, 8),
        case("numba", 0, 1),
        case("torch-cpu", 0, 40),
        case("jax-cpu", 8, 50, pytest.mark.slow),
        case("numba", 1, 6, pytest.mark.slow),
        case("torch-cpu", 40, 240, pytest.mark.slow),
        case("jax-gpu", 0, 20, pytest.mark.gpu),
        case("torch-gpu", 0, 150, pytest.mark.gpu),
    ],
)
def test_a_program_gives_numpys_results_or_is_refused(opened, tmp_path, name, seeds):
    if asked := os.environ.get("ARRAYBENCH_SEEDS"):
        seeds = range(*map(int, asked.split(":")))
    features = programs.STABLE_TYPES if name == "numba" else programs.FEATURES
    if asked := os.environ.get("ARRAYBENCH_FEATURES"):
        features = set(asked.split(","))
    if name == "jax-gpu":
        with_backend_apart(name, check_programs, seeds, features, tmp_path)
    else:
        check_programs(opened(name), seeds, features, tmp_path)


def test_a_seed_decides_its_program_and_every_construct_occurs():
    sources = [programs.source_for(seed).partition("def program")[2] for seed in range(60)]
    assert programs.source_for(7).endswith(sources[7])
    constructs = ("out=", ".at(", ".T", ".reshape", ":-1]", "[p]", "[mask", "range(300)", "while")
    for construct in (*constructs, "break", "continue", "else:", "bump(", ".astype("):
        assert any(construct in source for source in sources), construct
