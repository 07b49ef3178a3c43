"""A real Slurm of one node and three partitions, which listens on 127.0.0.1 alone."""

import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil
from processes import wait_until

CONFIGURATION = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthType=auth/munge
CredType=cred/munge
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
SchedulerParameters=batch_sched_delay=0,sched_interval=1,sched_min_interval=0
SlurmdParameters=config_overrides
ReturnToService=2
KillWait=5
GresTypes=gpu
NodeName=node NodeHostname={host} NodeAddr=127.0.0.1 CPUs=2 RealMemory=1000 Gres=gpu:1
PartitionName=short Nodes=node Default=YES MaxTime=20
PartitionName=Long Nodes=node MaxTime=INFINITE
PartitionName=closed Nodes=node State=DRAIN
"""
PATH = os.pathsep.join([os.environ["PATH"], "/usr/sbin"])
NAMES = ("munged", "slurmctld", "slurmd", "sbatch")
PROGRAMS = {name: shutil.which(name, path=PATH) for name in NAMES}
# The daemons listen on the address of the host's name, so they may need another name.
AS_LOCALHOST = ["unshare", "--uts", "sh", "-c", 'hostname localhost && exec "$@"', "sh"]


def is_named_for_loopback():
    with suppress(OSError):
        return socket.gethostbyname(socket.gethostname()) == "127.0.0.1"
    return False


@contextmanager
def running_slurm():
    """Gives the path of its slurm.conf."""
    # Short, for the socket's path.
    with tempfile.TemporaryDirectory(prefix="slurm-", dir="/tmp") as name, ExitStack() as stack:
        folder = Path(name)
        folder.chmod(0o711)
        prefix = [] if is_named_for_loopback() else AS_LOCALHOST
        host = "localhost" if prefix else socket.gethostname().partition(".")[0]
        variables = {**os.environ, "SLURM_CONF": str(_configure(folder, host))}

        def start(program, *arguments):
            with (folder / f"{program}.log").open("w") as log:
                daemon = psutil.Popen(
                    [*prefix, PROGRAMS[program], *arguments], env=variables, stdout=log, stderr=log
                )
            stack.callback(_stop, daemon)
            return daemon

        def ask(*command):
            return subprocess.run(command, env=variables, capture_output=True, text=True).stdout

        def logs():
            return "\n".join(log.read_text() for log in folder.glob("*.log"))

        files = ("socket", "key-file", "pid-file", "seed-file")
        start("munged", "--foreground", *(f"--{each}={folder}/munge.{each}" for each in files))
        wait_until((folder / "munge.socket").exists, logs)
        daemons = [start("slurmctld", "-D")]
        wait_until(lambda: daemons[0].net_connections(), logs)
        daemons.append(start("slurmd", "-D", "-N", "node"))
        wait_until(lambda: "idle" in ask("sinfo", "--noheader", "--format=%T").split(), logs)
        listening = [c for each in daemons for c in each.net_connections() if c.status == "LISTEN"]
        assert [each.laddr.ip for each in listening] == ["127.0.0.1"] * 2
        stack.callback(wait_until, lambda: not ask("squeue", "--noheader"))
        stack.callback(ask, "scancel", "--me")
        yield variables["SLURM_CONF"]


def _configure(folder, host):
    (folder / "munge.key-file").touch(0o600)
    (folder / "munge.key-file").write_bytes(secrets.token_bytes(128))
    with socket.socket() as first, socket.socket() as second:
        for each in (first, second):
            each.bind(("127.0.0.1", 0))
        ports = [each.getsockname()[1] for each in (first, second)]
    # Slurm takes any device for a GPU.
    (folder / "gres.conf").write_text("Name=gpu File=/dev/null\n")
    path = folder / "slurm.conf"
    path.write_text(CONFIGURATION.format(host=host, folder=folder, ports=ports))
    return path


def _stop(daemon):
    daemon.kill()
    daemon.wait()
