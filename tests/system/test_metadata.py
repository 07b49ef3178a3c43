import json
import os
import subprocess
import sys

import psutil
import pytest
from records import linear, make_run

from arraybench.analysis.verdicts import analyse
from arraybench.errors import InputError
from arraybench.report.conditions import cautions
from arraybench.results.model import Pass
from arraybench.results.reader import read_run
from arraybench.system import cgroups, cpu
from arraybench.system.cpu import limit_threads
from arraybench.system.metadata import LoadMeter, available_memory, describe_conditions

two_cores = pytest.mark.skipif(cpu.usable_cores() < 2, reason="needs two cores")


@pytest.fixture
def cgroup(tmp_path, monkeypatch):
    def make(own, files):
        for name, text in {"own": own, **files}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{text}\n")
        monkeypatch.setattr(cgroups, "_OWN_CGROUPS", tmp_path / "own")
        monkeypatch.setattr(cgroups, "_CGROUPS", tmp_path)

    return make


@pytest.mark.parametrize(
    ("own", "files", "quota", "threads"),
    [
        ("0::/", {"cpu.max": "200000 100000"}, 2, 2),
        ("0::/", {"cpu.max": "max 100000"}, None, 64),
        ("0::/a/b", {"a/cpu.max": "250000 100000", "a/b/cpu.max": "max 100000"}, 2.5, 2),
        ("0::/", {"cpu.max": "50000 100000"}, 0.5, 1),
        ("3:cpu,cpuacct:/x/y", {"cpu/cpu.cfs_quota_us": 3000, "cpu/cpu.cfs_period_us": 1000}, 3, 3),
        ("3:cpu:/", {"cpu/cpu.cfs_quota_us": -1, "cpu/cpu.cfs_period_us": 1000}, None, 64),
    ],
)
def test_a_quota_limits_the_threads(cgroup, monkeypatch, own, files, quota, threads):
    cgroup(own, files)
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: set(range(64)))
    assert (cgroups.cpu_quota(), len(limit_threads(None).cores)) == (quota, threads)


def v2(folder, limit, used=0, stat="", name="max"):
    files = {name: limit, "current": used, "stat": stat or "anon 0"}
    return {f"{folder}memory.{name}": text for name, text in files.items()}


def v1(folder, limit, used=0, stat="total_rss 0"):
    files = {"limit_in_bytes": limit, "usage_in_bytes": used, "stat": stat}
    return {f"memory/{folder}memory.{name}": text for name, text in files.items()}


@pytest.mark.parametrize(
    ("own", "files", "left"),
    [
        ("0::/", v2("", 1000, 300), 700),
        ("0::/", {"memory.max": 1000}, 1000),
        ("0::/job/step/task", v2("job/", 1000, 300) | v2("job/step/task/", "max", 10), 700),
        # The larger limit has less left, because of its other groups.
        ("0::/a/b", v2("a/", 9000, 8900) | v2("a/b/", 1000, 10), 100),
        ("0::/a", v2("a/", 5000, 300) | v2("a/", 1000, 300, name="high"), 700),
        ("0::/", v2("", 1000, 990, "file 900\nshmem 200\nactive_file 300\ninactive_file 400"), 710),
        ("0::/", v2("", 1000, 1200), 0),
        (
            "4:memory:/job\n0::/",
            v1("job/", 1000, 900, "inactive_file 1\ntotal_inactive_file 600"),
            700,
        ),
        ("4:cpu,memory:/docker/1", v1("", 2**63, 300, "hierarchical_memory_limit 1000"), 700),
    ],
)
def test_free_memory_is_what_the_tightest_limit_leaves(cgroup, own, files, left):
    cgroup(own, files)
    assert available_memory() == left


@pytest.mark.parametrize("files", [{}, v2("", "max"), v1("", 2**63 - 4096)])
def test_without_a_limit_free_memory_is_the_machines(cgroup, files):
    cgroup("4:memory:/\n0::/", files)
    assert 0 < available_memory() <= psutil.virtual_memory().total


def test_a_quota_keeps_a_lower_setting_and_threads_replaces_it(cgroup, monkeypatch):
    cgroup("0::/", {"cpu.max": "400000 100000"})
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: set(range(64)))
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    monkeypatch.setenv("MKL_NUM_THREADS", "64")
    assert "OMP_NUM_THREADS" not in limit_threads(None).variables
    assert limit_threads(None).variables["MKL_NUM_THREADS"] == "4"
    assert limit_threads(3).variables["OMP_NUM_THREADS"] == "3"
    with pytest.raises(InputError, match="only 4 fit the CPU quota"):
        limit_threads(5)


@two_cores
@pytest.mark.parametrize("by", ["option", "quota"])
@pytest.mark.slow
def test_every_library_is_held_to_the_threads(sweep, fake_plugins, cgroup, tmp_path, by):
    before = os.sched_getaffinity(0)
    if by == "quota":
        cgroup("0::/", {"cpu.max": "100000 100000"})
    threads = 1 if by == "option" else None
    (point,) = sweep(["counts-threads"], [256], "matmul", threads=threads, sizes_named=True)
    seen = fake_plugins()[-1]
    assert (set(seen["pools"]), len(seen["cores"])) == ({1}, 1)
    assert 0 < point.cores_used <= 1
    conditions = read_run(tmp_path / "run.jsonl").header.conditions
    assert (conditions.threads, conditions.cpu_quota) == (1, 1 if by == "quota" else None)
    assert os.sched_getaffinity(0) == before


def test_the_record_holds_the_conditions(cli):
    done = cli(
        "run --backend numpy --kernel dot --dtype f32 --sizes 16 --quick --threads 1 --format json",
        XLA_FLAGS="--some_flag=1",
    )
    found = json.loads(done.stdout)
    (run,) = found["runs"]
    assert run["conditions"]["threads"] == found["points"][0]["threads_asked"] == 1
    assert run["conditions"]["variables"]["XLA_FLAGS"] == "--some_flag=1"
    assert "kernels, 1 threads" in run["backends"][0]["versions"]["blas"]
    assert found["startups"][0]["startup_s"] > 0


@pytest.mark.parametrize(
    ("name", "value", "recorded"),
    [
        ("OPENBLAS_CORETYPE", "Haswell", "Haswell"),
        ("CUPY_CACHE_DIR", "/home/a user/cache", "<path>"),
        ("CUPY_CACHE_DIR", r"C:\Users\a user\cache", "<path>"),
        ("XLA_FLAGS", "--dump_to=/home/a/x --other=2", "--dump_to=<path> --other=2"),
        ("LD_PRELOAD", "/home/a/libtcmalloc.so.4:/home/a/x", "libtcmalloc.so.4:<path>"),
        ("JAX_COORDINATOR_ADDRESS", "some-host:1", None),
        ("EDITOR", "ed", None),
    ],
)
def test_variables_are_recorded_without_private_parts(monkeypatch, name, value, recorded):
    monkeypatch.setenv(name, value)
    assert describe_conditions(limit_threads(None), None).variables.get(name) == recorded


def test_load_counts_a_process_until_it_turns_out_to_be_our_own():
    spin = "import time\nwhile time.process_time() < 0.5: pass\nprint(flush=True)"
    meter = LoadMeter(cpu.visible_cores())
    with subprocess.Popen([sys.executable, "-c", spin], stdout=subprocess.PIPE) as child:
        child.stdout.readline()
        seconds, before = meter.read()
    assert before * seconds > 0.4
    seconds_after, after = meter.read()
    assert after * seconds_after < before * seconds - 0.2


def test_conditions_that_bend_the_figures_draw_a_caution():
    variables = {"OPENBLAS_CORETYPE": "Haswell", "OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "4"}
    run = make_run({"numpy dot": linear}, variables=variables)
    run.passes.append(Pass(backend="numpy", round=2, seconds=3.0, startup_s=0.1, other_cores=2.0))
    busy, family, threads = cautions(analyse([run])[0])
    assert "other programs took 1.5 of 4 cores" in busy
    assert "forces Haswell kernels" in family
    assert threads.startswith("OMP_NUM_THREADS=1 holds some libraries")
    assert cautions(analyse([make_run({"numpy dot": linear})])[0]) == []


def test_runs_with_other_threads_are_never_mixed():
    runs = [make_run({"numpy dot": linear}), make_run({"numba dot": linear}, "2", threads_asked=1)]
    assert [(each.threads_asked, each.verdicts) for each in analyse(runs)] == [(None, []), (1, [])]
