import re

import numpy as np
import pytest

from arraybench import units
from arraybench.cli.argv import with_lists_joined, with_shapes_apart
from arraybench.dtypes import DTYPES
from arraybench.errors import InputError
from arraybench.kernels.registry import KERNELS
from arraybench.modes import MODES
from arraybench.selection import RawSelection, parse_names, parse_sizes
from arraybench.system.metadata import describe_machine, hardware_name

KNOWN = ["numpy", "jax-cpu", "float32"]


def test_names_as_people_type_them():
    typed = ["NumPy, JAX_cpu,", "f32", "numpy"]
    assert parse_names("--x", typed, KNOWN) == ("numpy", "jax-cpu", "float32")


def test_a_typo_gets_a_suggestion():
    with pytest.raises(InputError, match="did you mean numpy"):
        parse_names("--x", ["nunpy"], KNOWN)


def test_sizes_as_people_type_them():
    typed = ["1e6, 2^20,2**4", "1_000", "1000", "2.5E3"]
    assert parse_sizes(typed) == (16, 1000, 2500, 10**6, 2**20)


@pytest.mark.parametrize("text", ["", "0", "-4", "1.5", "1,000", "1.000", "ten", "9^99", "1e99"])
def test_a_size_that_is_unclear_is_refused(text):
    with pytest.raises(InputError, match="--sizes"):
        parse_sizes([text])


def test_a_machine_is_named_after_its_hardware():
    cpu = "Intel(R) Xeon(R) Gold 6248 CPU @ 2.50GHz"
    assert hardware_name(cpu, 8, ("NVIDIA H100 PCIe",)) == "h100-pcie-intel-xeon-gold-6248-8c"


def test_the_machine_name_can_be_set_but_never_to_a_path(monkeypatch):
    monkeypatch.setenv("ARRAYBENCH_MACHINE", " lab 3 ")
    assert describe_machine().name == "lab 3"
    monkeypatch.setenv("ARRAYBENCH_MACHINE", "../lab")
    with pytest.raises(InputError, match="cannot name a machine"):
        describe_machine()


@pytest.mark.parametrize(
    ("seconds", "text"),
    [(3.7e-7, "370 ns"), (9.997e-4, "1 ms"), (1.234e-5, "12.3 µs"), (2, "2 s"), (1234, "1,230 s")],
)
def test_times_have_readable_units(seconds, text):
    assert units.seconds(seconds) == text


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("run --sizes 1e3, 1e4 , 2**5 --quick", "run --sizes 1e3,1e4,2**5 --quick"),
        ("run --backend=NumPy, numba ,cupy", "run --backend=NumPy,numba,cupy"),
        ("run --backend numpy, --quick", None),
        ("report --backend numpy, run.jsonl", None),
        ("report --backend numpy, .", None),
        ("compare --dtype f32, mine.py:f --args n, 3", None),
    ],
)
def test_a_list_that_the_shell_split_at_its_spaces_is_one(typed, meant):
    assert with_lists_joined(typed.split()) == (meant or typed).split()


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("--args n n:int d.npz:x a.py:f", "--args n --args n:int --args d.npz:x a.py:f"),
        ("--args n nx:unit8 numpy:sort", "--args n --args nx:unit8 numpy:sort"),
        ("--param d=3, 30 k=2 a.b:f", "--param d=3, --param 30 --param k=2 a.b:f"),
    ],
)
def test_a_target_ends_the_words_of_an_option(typed, meant):
    assert with_shapes_apart(typed.split()) == meant.split()


def test_a_program_gives_values_where_a_person_types_words():
    raw = RawSelection(
        "NumPy, jax_cpu", None, [np.float32, np.dtype("f8")], [], np.array([1e6, 16])
    )
    found = raw.read(KNOWN, [])
    assert (found.backends, found.dtypes) == (("numpy", "jax-cpu"), ("float32", "float64"))
    assert (found.modes, found.sizes) == ((), (16, 10**6))


@pytest.mark.parametrize("value", [0, 1.5, True, float("nan"), float("inf"), 2**41, 1j, object()])
def test_a_value_that_is_no_size_is_refused(value):
    with pytest.raises(InputError, match="--sizes"):
        parse_sizes([value])


def test_help_names_what_the_registries_hold(cli, fake_plugins):
    words = re.findall(r"[\w-]+", cli("run --help", COLUMNS="400").stdout.replace("-\n", "-"))
    assert {*KERNELS, *DTYPES, *MODES, "numba", "zeros"} <= set(words)
