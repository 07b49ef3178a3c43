"""`arraybench cluster`, against a real Slurm."""

import os
import re
import shlex
import shutil
import signal
import subprocess
from importlib.util import find_spec

import pytest
from processes import started, wait_until
from repositories import Project
from sites import block
from slurm_cluster import PROGRAMS, running_slurm

from arraybench.cluster.slurm import Partition, partitions_in
from arraybench.cluster.submission import parameters_for, parse_parameters
from arraybench.errors import InputError
from arraybench.system.metadata import describe_machine
from scripts.targets.common import ARRAYBENCH

pytestmark = pytest.mark.plugins("hangs", "first")
TWO_BACKENDS = "^dot.track_resident.*'float32', 16, '(numpy|first)'"


@pytest.fixture(scope="module")
def slurm():
    can_start = all(PROGRAMS.values()) and find_spec("submitit") and os.geteuid() == 0
    if not can_start and not os.environ.get("ARRAYBENCH_NEED_SLURM"):
        pytest.skip("needs root, and Debian's slurmctld, slurmd, slurm-client and munge")
    with running_slurm() as conf, pytest.MonkeyPatch.context() as patch:
        patch.setenv("SLURM_CONF", conf)
        yield


@pytest.fixture
def repo(slurm, fake_plugins, tmp_path):
    return Project(tmp_path)


def cluster(repo, *words, status):
    # A user's usual partition must not take the place of those that they name.
    variables = {**repo.variables, "SBATCH_PARTITION": "closed", "SQUEUE_PARTITION": "closed"}
    command = [*ARRAYBENCH, "cluster", *words]
    done = subprocess.run(command, cwd=repo.path, env=variables, capture_output=True, text=True)
    assert done.returncode == status, done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    return done


def ask(*command):
    return subprocess.check_output(command, text=True)


def test_a_sweep_is_gathered_and_its_failures_can_be_resubmitted(repo):
    good = repo.git("rev-parse", "HEAD")
    (repo.path / "arraybench/runner/recorder.py").write_text("raise ImportError('it is broken')")
    broken = repo.commit()
    repo.git("checkout", good, "--", ".")
    options = "-b", TWO_BACKENDS, "--rounds=1", "--sbatch", "comment=a b"
    done = cluster(repo, good, f"{good}..HEAD", "-p", "short,", "closed", *options, status=1)

    assert re.search(rf"\[\d/4\] {good[:8]} on short \(job \d+\): running", done.stderr)
    assert re.search(rf"FAILED {broken[:8]} on short \(job \d+\): FAILED: ", done.stdout)
    assert "it is broken" in (repo.path / re.search("log: (.*)", done.stdout)[1]).read_text()
    assert re.search(f"FAILED {good[:8]} on closed: not submitted: .*not available", done.stdout)
    job = re.search(r"\(job (\d+)\): 2 valid points in results/", done.stdout)[1]
    asked = ask("scontrol", "show", "job", job).split()
    assert {"NumNodes=1", "NumCPUs=2", "OverSubscribe=NO", "TimeLimit=00:20:00"} <= set(asked)
    assert any(re.fullmatch("TresPerNode=gres.gpu:1", each) for each in asked)

    again = re.search(f"resubmit: arraybench cluster ({good[:8]}.*)", done.stdout)[1]
    cluster(repo, *shlex.split(again.replace("closed", "long")), status=0)
    assert [(run.header.commit, run.header.rounds) for run in repo.runs()] == [(good, 1)] * 2
    repo.asv("publish")
    page = block((repo.path / ".asv/html/index.html").read_text(encoding="utf-8"), "data")
    shown = {m["name"]: {series["backend"] for series in m["series"]} for m in page["machines"]}
    hardware = describe_machine().name
    assert shown == {f"{hardware}-{name}": {"numpy", "first"} for name in ("short", "Long")}


@pytest.mark.slow
def test_jobs_outlast_the_command_and_a_cancelled_one_keeps_its_points(
    repo, fake_plugins, tmp_path
):
    (tmp_path / "log.jsonl").touch()
    selection = "^dot.track_resident.*'float32', (16|32), 'hangs'"
    command, log = [*ARRAYBENCH, "cluster", "-p", "short,Long", "-b", selection], tmp_path / "out"
    with started(command, log, cwd=repo.path, env=repo.variables) as process:
        wait_until(fake_plugins, log.read_text)
        wait_until(lambda: re.search(r"running \[ *\d+%\]", log.read_text()), log.read_text)
        first, second = re.findall(r"\(job (\d+)\): submitted", log.read_text())
        # The node has a core to spare, and the second job does not get it.
        assert ask("squeue", "-h", "-o", "%T", "-j", second).strip() == "PENDING"
        ask("scancel", second)
        wait_until(lambda: "[1/2]" in log.read_text(), log.read_text)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
    assert re.search(rf"on Long \(job {second}\): CANCELLED: .*\n.*\n  resubmit:", log.read_text())
    assert f"scancel {first}\n" in log.read_text()
    assert ask("squeue", "-h", "-o", "%T", "-j", first).strip() == "RUNNING"
    ask("scancel", first)
    wait_until(lambda: not ask("squeue", "-h"))
    (run,) = repo.runs()
    assert ([point.status for point in run.points.values()], run.seconds) == (["ok"], None)


def test_bad_input_submits_nothing(repo):
    for words, message in [
        ("-p shrot", "did you mean short?"),
        ("", "choose from short, Long, closed"),
        ("-p short nowhere", "names no commit"),
        ("-p short -b dot(", "no regular expression"),
    ]:
        assert message in cluster(repo, *words.split(), status=2).stderr
    assert not (repo.path / ".asv").exists()


def test_without_slurm_it_says_where_to_run(tmp_path):
    repo = Project(tmp_path)
    (tmp_path / "git").symlink_to(shutil.which("git"))
    command, variables = (
        [*ARRAYBENCH, "cluster", "-p", "gpu"],
        {**os.environ, "PATH": str(tmp_path)},
    )
    done = subprocess.run(command, cwd=repo.path, env=variables, capture_output=True, text=True)
    assert done.returncode == 2
    assert "run this on a login node" in done.stderr


def test_a_job_asks_for_what_its_partition_has():
    rows = [
        ["gpu", "gpu:h100:8(S:0-1),shard:8", "2-00:00:00", "NO"],
        ["mixed", "gpu:1", "30:00", "FORCE:4"],
        ["mixed", "(null)", "30:00", "FORCE:4"],
    ]
    gpu, mixed = partitions_in(rows).values()
    assert (gpu, mixed) == (
        Partition("gpu", True, 2880, False),
        Partition("mixed", False, 30, True),
    )
    assert parameters_for(gpu, {}) == {"time": "60", "mem": "0", "gres": "gpu:1"}
    assert parameters_for(mixed, {}) == {"time": "30", "mem": "0"}
    asked = parse_parameters(["--gpus_per_node=2", "mem-per-cpu = 4G", "time 2:00:00", "requeue"])
    expected = {"gpus-per-node": "2", "mem-per-cpu": "4G", "time": "2:00:00", "requeue": True}
    assert parameters_for(gpu, asked) == expected


@pytest.mark.parametrize("word", ["nodes=2", "--oversubscribe", "-A lab", "comment=a\nb", ""])
def test_an_option_that_would_spoil_a_job_is_refused(word):
    with pytest.raises(InputError, match="--sbatch"):
        parse_parameters([word])
