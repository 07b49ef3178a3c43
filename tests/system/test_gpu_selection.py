"""Choosing GPUs, and splitting over several devices."""

import json
import subprocess
import sys

import pytest
from records import flat, linear, make_run, save

from arraybench.analysis.verdicts import analyse
from arraybench.errors import InputError
from arraybench.report.export.formats import to_json
from arraybench.report.terminal.screen import to_text
from arraybench.results.model import BackendInfo
from arraybench.results.reader import read_run
from arraybench.system.gpu_selection import choose_devices, visible_gpus
from arraybench.system.metadata import describe_machine
from arraybench.system.nvml import link_between

UNLIKE = {"Name": "NVIDIA T4"}, {"Name": "NVIDIA A100"}


@pytest.mark.parametrize(
    ("value", "numbers"),
    [
        ("2,1", [2, 1]),
        ("0, 2,-1,1", [0, 2]),
        ("", []),
        ("7", []),
        ("GPU-1a", [1]),
        ("GPU-", []),
        ("MIG-1234", None),
    ],
)
def test_visible_gpus_are_cudas(fake_gpus, monkeypatch, value, numbers):
    fake_gpus({}, {}, {})
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", value)
    visible = visible_gpus()
    assert (visible and [gpu.index for gpu in visible]) == numbers


def test_the_machine_is_named_after_the_chosen_gpu(fake_gpus):
    fake_gpus(*UNLIKE)
    assert visible_gpus() is None
    for word in ("1", "GPU 1", "GPU-1abc"):
        assert describe_machine(devices=choose_devices([word])).name.startswith("a100-")


def test_a_hidden_gpu_cannot_be_chosen(fake_gpus, monkeypatch):
    fake_gpus({}, {})
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "1")
    with pytest.raises(InputError, match=r"no '0'; choose from 1 \(fake\)"):
        choose_devices(["0"])


def test_workers_get_the_chosen_gpu_and_it_is_the_one_read(cli, fake_gpus, tmp_path):
    fake_gpus({"ClockInfo": 1000}, {"ClockInfo": 2000})
    (tmp_path / "mine.py").write_text("def f(a, b): return a + b")
    selection = "--backend gpu --sizes 16 --dtype float32 --mode resident"
    cli(f"compare mine.py:f --args n n {selection} --quick --device 1 --output run.jsonl")
    run = read_run(tmp_path / "run.jsonl")
    assert run.header.conditions.variables["CUDA_VISIBLE_DEVICES"] == "1"
    assert {point.gpu_state.sm_mhz for point in run.points.values()} == {2000}


@pytest.mark.parametrize(
    ("gpus", "words", "message"),
    [
        (0, "run --device 0", "no NVIDIA GPU was found"),
        (2, "run --device 0,1", "give one, or use `arraybench scaling`"),
        (0, "scaling", "--virtual 2"),
        (2, "scaling --virtual 2 --device 0", "either it or --device"),
        (0, "scaling --virtual 2 --kernel matmull", "did you mean matmul"),
    ],
)
def test_bad_choices_are_refused(cli, fake_gpus, gpus, words, message):
    fake_gpus(*[{}] * gpus)
    done = cli(words)
    assert (done.returncode, message in done.stderr) == (2, True), done.stderr


@pytest.mark.parametrize(
    ("gpu", "link"),
    [
        ({"P2PStatus": [0, 0, 0]}, "NVLink"),
        ({}, "PCIe through a host bridge"),
        (
            {"P2PStatus": [1, 1, 5], "TopologyCommonAncestor": 50},
            "PCIe across CPU sockets, without peer access",
        ),
        ({"P2PStatus": None, "TopologyCommonAncestor": None}, "unknown"),
    ],
)
def test_links(fake_gpus, gpu, link):
    assert link_between(*fake_gpus(gpu, gpu)) == link


def test_arrays_and_results_really_are_shared_out(tmp_path):
    program = """
import os, pathlib, numpy as np
from arraybench.adapter.registry import load_backend
backend = load_backend("jax-virtual-cpu-x3")
os.environ.update(backend.environment(pathlib.Path()))
backend.open()
a = backend.upload(np.ones((10, 10), "float32"))
for array in (a, backend.compile("matmul", None, "float32")(a, a), backend.copy_to(np.ones(5), 2)):
    print([(shard.device.id, len(shard.data)) for shard in array.addressable_shards])
"""
    printed = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True)
    assert printed.splitlines() == ["[(0, 4), (1, 4), (2, 4)]"] * 2 + ["[(2, 5)]"]


@pytest.mark.slow
def test_virtual_devices_are_valid_at_any_size_and_never_called_gpus(cli, tmp_path):
    done = cli("scaling --virtual 3 --sizes 32 --quick --format json --output run.jsonl")
    found = json.loads(done.stdout)
    assert [point["status"] for point in found["points"]] == ["ok"] * 6
    assert [(each["devices"], each["virtual"]) for each in found["scaling"]] == [
        *[(2, True)] * 2,
        *[(3, True)] * 2,
    ]
    assert [(e["kind"], e["bytes_per_s"] > 0) for e in found["links"]] == [
        ("host memory", True)
    ] * 6
    assert {each["device"] for each in found["runs"][0]["backends"]} == {"cpu"}
    text = cli("report run.jsonl --explain").stdout
    assert "matmul, float32: split over virtual CPU devices" in text
    assert "over GPUs" not in text


def split_run():
    curves = {"jax-gpu-x1 dot": linear, "jax-gpu-x4 dot": lambda n: flat(n) + linear(n) / 4}
    run = make_run(curves, name="2")
    for name in run.backends:
        run.backends[name] = BackendInfo(name, "gpu", ["resident"], devices=int(name[-1]))
    return run


def test_the_size_from_which_several_devices_win_and_their_efficiency():
    (found,) = json.loads(to_json(analyse([split_run()])))["scaling"]
    assert found["low"] < 8000 < found["high"] <= 4 * found["low"]
    assert found["efficiencies"][-1] == pytest.approx(linear(2**20) / (4 * flat(1) + linear(2**20)))
    assert "98 %" in to_text(analyse([split_run()]))


def test_a_split_run_stays_apart_from_the_machines_others(tmp_path):
    usual = make_run({"numpy dot": linear, "cupy dot": flat})
    split = read_run(save(split_run(), tmp_path / "run.jsonl"))
    assert [set(each.backends) for each in analyse([usual, split])] == [
        {"numpy", "cupy"},
        {"jax-gpu-x1", "jax-gpu-x4"},
    ]
