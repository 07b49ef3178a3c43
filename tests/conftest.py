import json
import os
import subprocess
from importlib.util import find_spec
from pathlib import Path

import pytest
from hypothesis import settings

from arraybench.adapter.registry import load_backend
from arraybench.results.reader import read_run
from arraybench.runner.plan import Plan, expand
from arraybench.runner.sweep import run_sweep
from arraybench.system import nvml
from arraybench.system.cpu import usable_cores
from arraybench.system.driver import read_driver
from scripts.targets.common import ARRAYBENCH

# Before they are imported, so that a failed assertion in them shows its values.
pytest.register_assert_rewrite("checks", "processes", "repositories", "sites", "slurm_cluster")

import failing  # noqa: E402
import fake_nvml  # noqa: E402
import fakes  # noqa: E402
from processes import in_this_process  # noqa: E402

# The tests start hundreds of processes, and each would compile the package anew.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and not (read_driver() and find_spec("cupy")):
        pytest.skip("needs an NVIDIA GPU and the extra cuda12 or cuda13")
    for marker, target in (("tensorflow", "test-plugin"), ("install", "test-install")):
        if item.get_closest_marker(marker) and marker not in item.config.option.markexpr:
            pytest.skip(f"run by `make {target}`")


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """One at a time on a GPU, whose memory and counters the tests would share."""
    return 0 if read_driver() else min(usable_cores(), 4)


def need_torch():
    if not find_spec("torch") and not os.environ.get("ARRAYBENCH_NEED_TORCH"):
        pytest.skip("needs the extra torch")


@pytest.fixture(scope="session", autouse=True)
def _own_lock(tmp_path_factory):
    """Tests run side by side, and none of them asserts a speed."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ARRAYBENCH_LOCK", str(tmp_path_factory.mktemp("lock") / "lock"))
        yield


@pytest.fixture
def fake_plugins(tmp_path, monkeypatch, request):
    """Install the fake backends as a stranger's package would. Returns their log."""
    info = tmp_path / "plugins" / "fakes-1.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: fakes\nVersion: 1\n")
    only = request.node.get_closest_marker("plugins")
    lines = [
        f"{name} = {module.__name__}:{kind}"
        for module in (fakes, failing)
        for name, kind in module.ENTRY_POINTS.items()
        if only is None or name in only.args
    ]
    (info / "entry_points.txt").write_text("\n".join(["[arraybench.backends]", *lines]))
    folders = [str(info.parent), str(Path(fakes.__file__).parent), os.environ.get("PYTHONPATH")]
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(filter(None, folders)))
    log = tmp_path / "log.jsonl"
    monkeypatch.setenv("FAKES_LOG", str(log))
    return lambda: [json.loads(line) for line in log.read_text().splitlines()]


@pytest.fixture
def fake_gpus(fake_plugins, tmp_path, monkeypatch):
    """Give this process and its children fake GPUs, healthy unless described otherwise."""
    (tmp_path / "plugins/sitecustomize.py").write_text("import fake_nvml\nfake_nvml.install()\n")
    monkeypatch.setenv("FAKE_NVML", str(tmp_path / "gpus.json"))
    for name in ("CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER", "SLURM_JOB_ID", "JAX_PLATFORMS"):
        monkeypatch.delenv(name, raising=False)
    fake_nvml.install(monkeypatch.setattr)

    def plug_in(*gpus, cuda=13, error=None):
        described = {"gpus": gpus, "cuda": cuda, "error": error}
        (tmp_path / "gpus.json").write_text(json.dumps(described))
        nvml.start_error.cache_clear()
        return nvml.gpus()

    yield plug_in
    nvml.start_error.cache_clear()


@pytest.fixture
def sweep(fake_plugins, tmp_path):
    """The points of a sweep with real workers. Its record is run.jsonl."""

    def run(backends, sizes, kernel="dot", rounds=1, dtype="float32", ceilings=False, **options):
        keys = expand(backends, [kernel], [dtype], sizes=sizes)
        plan = Plan(keys, rounds=rounds, ceilings=ceilings, run_id="test", **options)
        run_sweep(plan, tmp_path / "run.jsonl")
        return list(read_run(tmp_path / "run.jsonl").points.values())

    return run


@pytest.fixture
def cli(tmp_path):
    """Run `arraybench` in an empty folder. A string is split at its spaces."""

    def run(words, *more, **variables):
        if words.startswith(("report", "diff")) and not variables:
            return in_this_process([*words.split(), *map(str, more)], tmp_path)
        return subprocess.run(
            [*ARRAYBENCH, *words.split(), *map(str, more)],
            cwd=tmp_path,
            env={**os.environ, "PYTHONUTF8": "1", **variables},
            capture_output=True,
            encoding="utf-8",
        )

    return run


@pytest.fixture
def measured(cli):
    """The points of a one-round run."""

    def run(selection, status=0, **variables):
        done = cli(f"run --quick --format json {selection}", **variables)
        assert done.returncode == status, done.stdout + done.stderr
        return json.loads(done.stdout)["points"]

    return run


@pytest.fixture(scope="session")
def opened(tmp_path_factory):
    """Open a real backend in this process, as a worker would."""

    def open_backend(name, translates=True):
        if name.startswith("torch"):
            need_torch()
        backend = load_backend(name)
        backend.translates = translates
        with pytest.MonkeyPatch.context() as patch:
            for variable, value in backend.environment(tmp_path_factory.mktemp(name)).items():
                patch.setenv(variable, value)
            backend.open()
        return backend

    return open_backend
