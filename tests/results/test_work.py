"""A record describes its own work, whatever the kernels' code says today."""

import json
from dataclasses import replace

import pytest
from records import linear, make_run, save
from sites import ROOT

from arraybench.analysis.verdicts import analyse
from arraybench.kernels import softmax
from arraybench.results.model import Key
from arraybench.results.reader import read_run
from arraybench.results.work import KernelTraits, Work

SOFTMAX = Key("numpy", "softmax", "float32", 16, "resident")
H100_RUN = ROOT / "results/h100-80gb-hbm3-intel-xeon-16c/runs/20261226-112646-1b41f1.jsonl"


def bytes_moved(path):
    (findings,) = analyse([read_run(path)])
    return round(findings.speeds[SOFTMAX].bytes_per_s * findings.points[SOFTMAX].median_s)


def test_editing_a_kernel_changes_the_speeds_of_new_records_only(tmp_path, monkeypatch):
    before = save(make_run({"numpy softmax": linear}, sizes=[16]), tmp_path / "before.jsonl")
    monkeypatch.setattr(softmax, "WIDTH", 500)
    after = save(make_run({"numpy softmax": linear}, sizes=[16]), tmp_path / "after.jsonl")
    assert list(map(bytes_moved, (H100_RUN, before, after))) == [128_000, 128_000, 64_000]


def test_a_kernel_that_this_release_lacks_keeps_its_speed(tmp_path):
    path = save(make_run({"numpy softmax": linear}, sizes=[16]), tmp_path / "run.jsonl")
    path.write_text(path.read_text().replace("softmax", "layer_norm"))
    (findings,) = analyse([read_run(path)])
    assert [each.bytes_per_s for each in findings.speeds.values()] == [pytest.approx(8e12)]
    assert findings.kernels["layer_norm"].size_is == "rows of 1,000"


def test_the_figures_of_formats_1_to_5_never_change():
    run = read_run(H100_RUN)
    smallest = {}
    for key, point in sorted(run.points.items()):
        if key.backend == "cupy" and key.dtype in ("float32", "bfloat16"):
            smallest.setdefault(point.computation, (key.size, point.work))
    assert smallest == {
        "attention": (32, Work(268_288, 24_576, 8192, 1, 12_288)),
        "black_scholes": (1024, Work(59_392, 12_288, 8192)),
        "dot": (16, Work(32, 128, 4)),
        "fft": (1024, Work(25_600, 4096, 4104)),
        "histogram": (4096, Work(12_288, 16_384, 4096)),
        "matmul": (8, Work(1024, 512, 256)),
        "matmul_bf16": (128, Work(4_194_304, 65_536, 32_768)),
        "matmul_tf32": (128, Work(4_194_304, 131_072, 65_536)),
        "pairwise": (32, Work(49_152, 2048, 4096, 1, 131_072)),
        "recurrence": (1, Work(258_048, 24_576, 256)),
        "softmax": (4, Work(20_000, 16_000, 16_000)),
        "sort": (4096, Work(49_152, 16_384, 16_384)),
        "stencil": (32, Work(229_376, 4096, 4096, 32)),
        "triad": (4096, Work(8192, 32_768, 16_384)),
    }
    stencil = KernelTraits("grid side", steps=32, trivial_size=67)
    assert run.traits("stencil_tuned") == replace(stencil, form_of="stencil")
    assert [run.traits("loop").steps_at(size) for size in (1, 500)] == [1, 500]


def test_an_old_record_of_a_users_dot_gets_none_of_the_built_in_figures():
    run = read_run(ROOT / "tests/data/format-3.jsonl")
    assert {point.work for point in run.points.values()} == {None}
    assert run.traits("dot") == KernelTraits("n", takes_ports=True, ports=["numba"])


def test_a_run_stores_the_work_of_each_timed_point(sweep, tmp_path):
    sweep(["first"], [8, 2**40], "matmul")
    header, *lines = map(json.loads, (tmp_path / "run.jsonl").read_text().splitlines())
    stored = [line.get("work") for line in lines if line["type"] == "point"]
    assert stored == [{"flops": 1024, "bytes_in": 512, "bytes_out": 256}, None]
    assert list(header["kernels"]) == ["matmul"]
