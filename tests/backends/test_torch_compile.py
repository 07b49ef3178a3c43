"""Run the tests in `torch_compile/`, each group in a process of its own, as a worker would be.

The eager adapter changes PyTorch's NumPy layer for a whole process, and `torch.compile` must meet
that layer as it is. To run one of them, name its file: `pytest torch_compile/on_cpu.py -k NAME`.
"""

import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

FOLDER = Path(__file__).with_name("torch_compile")
ON_GPU = ("plain or in_place", "new_array", "constant", "draws", "numbers", "object or download")


@pytest.fixture
def run_tests(tmp_path):
    if not find_spec("torch"):
        pytest.skip("needs the extra torch")

    def run(file, *selection):
        options = "-q", "-x", "--tb=short", "-p", "no:cacheprovider", f"--basetemp={tmp_path}"
        command = [sys.executable, "-m", "pytest", *options, str(FOLDER / file), *selection]
        done = subprocess.run(command, capture_output=True, encoding="utf-8")
        assert done.returncode == 0, done.stdout + done.stderr
        assert "skipped" not in done.stdout.splitlines()[-1]

    return run


@pytest.mark.parametrize("marks", ["not slow", pytest.param("slow", marks=pytest.mark.slow)])
def test_on_the_cpu(run_tests, marks):
    run_tests("on_cpu.py", "-m", marks)


@pytest.mark.gpu
@pytest.mark.parametrize("names", [*ON_GPU, f"not ({' or '.join(ON_GPU)})"])
def test_on_the_gpu(run_tests, names):
    run_tests("on_gpu.py", "-k", names)
