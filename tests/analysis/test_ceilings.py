import json
from dataclasses import replace

import pytest
from fakes import Gpu
from msgspec import structs
from records import add_ceilings, flat, linear, make_run

from arraybench.analysis.verdicts import analyse
from arraybench.protocol import MeasureCeiling
from arraybench.report.terminal.screen import to_text
from arraybench.results.model import Key, Limit, Reading, Status
from arraybench.results.reader import read_run
from arraybench.worker import ceilings

TOP = 2**20
CPU = {"memory": 16e9, "matmul": 100e9}


def speed(run, backend="numpy", kernel="dot", size=TOP, mode="resident", dtype="float32"):
    return analyse([run])[0].speeds[Key(backend, kernel, dtype, size, mode)]


def test_a_point_is_held_against_the_ceiling_that_binds_it():
    curves = {"numpy dot": linear, "numpy matmul": lambda n: 2 * n**3 / 80e9}
    run = add_ceilings(make_run(curves), "numpy", **CPU)
    dot, matmul = speed(run), speed(run, kernel="matmul", size=1024)
    assert (dot.ceiling, dot.excess, matmul.ceiling) == ("memory", None, "matmul")
    assert (dot.bytes_per_s, dot.share) == pytest.approx((8e9, 0.5))
    assert (matmul.flops_per_s, matmul.share) == pytest.approx((80e9, 0.8))
    report = to_text(analyse([run]))
    assert "8 GB/s, 50 %" in report
    assert "80 GFLOP/s, 80 %" in report


def test_a_round_trip_is_held_against_the_transfer():
    run = make_run({"cupy dot roundtrip": lambda n: 2 * linear(n)})
    add_ceilings(run, "cupy", memory=1e12, matmul=1e13, upload=5e9, download=1e9)
    found = speed(run, "cupy", mode="roundtrip")
    assert (found.ceiling, found.share) == ("transfer", pytest.approx(0.8, rel=1e-3))


def test_only_the_pinned_rate_makes_a_transfer_impossible():
    def excess(pinned):
        run = make_run({"cupy dot roundtrip": linear})
        add_ceilings(run, "cupy", memory=1e12, matmul=1e13, upload=1e9, download=1e9)
        add_ceilings(run, "cupy", upload_pinned=pinned, download_pinned=pinned)
        return speed(run, "cupy", mode="roundtrip").excess

    assert (excess(50e9), excess(2e9)) == ("staging", "impossible")


def test_a_ceiling_is_the_best_reading_of_its_own_device():
    run = add_ceilings(
        make_run({"numpy dot": linear, "numba dot": linear, "cupy dot": flat}),
        "numba",
        memory=32e9,
        latency=2e-6,
    )
    add_ceilings(run, "numpy", latency=1e-6, **CPU)
    add_ceilings(run, "cupy", memory=3e12)
    run.readings.append(Reading("cupy", Limit.MATMUL, "float32", reason="out of memory"))
    assert speed(run).share == pytest.approx(0.25)
    assert speed(run, "cupy").share is None
    report = " ".join(to_text(analyse([run])).split())
    assert "cpu empty call 1 µs numpy" in report
    assert "gpu matmul, float32 not measured: out of memory" in report


def test_a_share_over_100_percent_is_explained():
    run = add_ceilings(
        make_run({"numpy dot": lambda n: linear(n) / (10 if n < 9999 else 2.2)}), "numpy", **CPU
    )
    assert (speed(run, size=4096).excess, speed(run).excess) == ("cache", "measurement")
    report = to_text(analyse([run]))
    assert "80 GB/s, 500 % c" in report
    assert "c: over 100 % because the data fits the cache" in report
    assert "Not ranked" not in report


@pytest.mark.parametrize(
    ("cache_bytes", "excess"),
    [(33_000, "cache"), (20_000, "partly-cached")],
)
def test_only_data_that_fits_the_cache_is_said_to(cache_bytes, excess):
    run = make_run({"numpy dot": lambda n: linear(n) / 10}, cpu_cache_bytes=cache_bytes)
    assert speed(add_ceilings(run, "numpy", **CPU), size=4096).excess == excess


def test_the_ceiling_is_not_blamed_where_fused_passes_explain_a_share():
    run = add_ceilings(make_run({"numpy dot": linear}), "numpy", **CPU)
    for point in run.points.values():
        point.work = structs.replace(point.work, passes=8)
    assert (speed(run).share, speed(run).excess) == (pytest.approx(4, rel=1e-3), "fused-steps")


def test_an_impossible_speed_unranks_its_series():
    run = add_ceilings(make_run({"numpy dot": linear, "numba dot": flat}), "numpy", **CPU)
    (findings,) = analyse([run], lambda key: key.size < 20_000)
    assert (findings.verdicts, findings.rankings) == ([], [])
    assert "inaccurate: numba dot float32 at 16 and 10 more" in to_text([findings])
    assert "impossible speed: 87× the memory ceiling" in to_text([findings])


@pytest.mark.parametrize(
    ("backend", "other_cores", "share", "status"),
    [
        ("numpy", 0.0, 4, Status.INACCURATE),
        ("numpy", 1.0, 4, Status.OK),
        ("numpy", 1.0, 12, Status.INACCURATE),
        ("cupy", 1.0, 4, Status.INACCURATE),
    ],
)
def test_a_ceiling_that_other_programs_lowered_unranks_nothing(backend, other_cores, share, status):
    run = make_run({f"{backend} matmul": lambda n: 2 * n**3 / CPU["matmul"] / share})
    add_ceilings(run, backend, memory=1e15, matmul=CPU["matmul"])
    run.passes = [replace(each, other_cores=other_cores) for each in run.passes]
    assert {point.status for point in analyse([run])[0].points.values()} == {status}


@pytest.mark.parametrize(
    ("kernel", "size", "seconds", "status"),
    [
        # 32 passes over its data would take 13 ms, and one pass 0.4 ms.
        ("stencil_tuned", 12_288, 2e-3, Status.OK),
        ("stencil_tuned", 12_288, 100e-6, Status.INACCURATE),
        # Writing and reading its temporaries would take 1.5 ms.
        ("pairwise", 4096, 30e-6, Status.OK),
        ("attention_tuned", 16_384, 2e-3, Status.OK),
        ("attention_tuned", 16_384, 100e-6, Status.INACCURATE),
    ],
)
def test_fusion_is_possible_and_a_missing_wait_is_not(kernel, size, seconds, status):
    run = make_run({f"cupy {kernel}": lambda n: seconds}, sizes=[size])
    add_ceilings(run, "cupy", memory=2.9e12, matmul=51e12)
    assert [point.status for point in analyse([run])[0].points.values()] == [status]


def test_emulated_float16_is_held_against_float32():
    run = make_run({"numpy matmul": lambda n: 2 * n**3 / 1e9}, dtype="float16")
    found = speed(add_ceilings(run, "numpy", **CPU), kernel="matmul", dtype="float16")
    assert found.share == pytest.approx(0.01)


def test_a_run_without_ceilings_has_speeds_and_no_shares():
    found = speed(make_run({"numpy dot": linear}))
    assert (found.bytes_per_s, found.share) == (pytest.approx(8e9), None)


class Streams(Gpu):
    """Takes a millisecond for any kernel, and its `wait` is broken."""

    def compile(self, kernel, function, dtype):
        return lambda a, *others: self._queue(1e-3) or a.copy()

    def wait(self, outputs):
        pass

    def download_into(self, array, buffer):
        super().download_into(array, buffer)
        super().wait(array)


@pytest.mark.parametrize(
    ("limit", "seconds"),
    [
        (Limit.MEMORY, 1e-3 / 2),
        (Limit.UPLOAD, 2 * Gpu.COPY),
        (Limit.UPLOAD_PINNED, 2 * Gpu.PINNED_COPY),
        (Limit.DOWNLOAD, 1e-3 + Gpu.COPY),
        (Limit.DOWNLOAD_PINNED, Gpu.PINNED_COPY),
    ],
)
def test_a_probe_does_not_rest_on_the_adapters_wait(monkeypatch, limit, seconds):
    gpu = Streams()
    monkeypatch.setattr(ceilings, "perf_counter", gpu.clock)
    monkeypatch.setattr(ceilings, "_LARGEST_ARRAY", 4096)
    monkeypatch.setattr(ceilings, "_TRANSFER_BYTES", [4096])
    assert 0.7 < ceilings.measure_ceiling(gpu, MeasureCeiling(limit)) * seconds / 4096 < 1.001


@pytest.mark.slow
def test_a_run_measures_its_ceilings(cli):
    selection = "--backend numpy,jax-cpu --kernel matmul --dtype f16,f64 --sizes 64"
    found = json.loads(cli(f"run {selection} --quick --format json").stdout)
    measured = {(each["limit"], each["dtype"]) for each in found["ceilings"] if each["value"] > 0}
    rates = {("matmul", f"float{bits}") for bits in (16, 32, 64)}
    assert measured == {("memory", None), ("latency", None), *rates}
    assert all(point["share"] > 0 < point["gflop_per_s"] for point in found["points"])


def test_a_backend_that_reuses_its_result_is_flagged(sweep, tmp_path):
    (point,) = sweep(["remembers"], [2**22], ceilings=True, sizes_named=True)
    assert point.status is Status.OK
    (flagged,) = analyse([read_run(tmp_path / "run.jsonl")])[0].points.values()
    assert flagged.reason.startswith("impossible speed")
