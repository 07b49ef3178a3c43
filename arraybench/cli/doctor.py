"""Show each backend's state, and each problem with its remedy."""

import sys
from time import monotonic

from arraybench.adapter.registry import backend_names, built_in_names
from arraybench.doctor import backends, driver, gpus, libraries
from arraybench.doctor.backends import BackendStatus
from arraybench.doctor.problem import Problem
from arraybench.doctor.processor import processor_problems
from arraybench.modes import GPU
from arraybench.report.labels import hardware_words
from arraybench.report.terminal.screen import Screen
from arraybench.selection import parse_names
from arraybench.system import nvml
from arraybench.system.driver import read_driver
from arraybench.system.gpu_selection import gpus_in_reach
from arraybench.system.metadata import describe_machine

# With the command's own start and end, 20 s.
_PATIENCE_S = 16.0


def doctor(typed: list[str] | None) -> int:
    """Run the checks and return the exit code, which is 1 only for a broken adapter."""
    named = parse_names("--backend", typed, backend_names(on_request=True))
    deadline, screen = monotonic() + _PATIENCE_S, Screen(sys.stdout)
    every, in_reach = nvml.gpus(), gpus_in_reach()
    screen.line(hardware_words(describe_machine()), "bold")
    for line in gpus.gpu_lines(every):
        screen.line(f"  {line}")
    screen.line()
    problems = list(gpus.sharing_problems(in_reach))

    quick = [] if named else built_in_names()
    examined = []
    for each in backends.check_quickly(quick, deadline - monotonic()):
        examined.append(each)
        _show(each, screen, in_full=False)
    # The checks have just used the first GPU.
    was_used = any(each.info and each.info.device == GPU and each.checks for each in examined)
    for gpu in in_reach:
        problems += gpus.link_problems(gpu, is_awake=was_used and gpu is in_reach[0])
        problems += gpus.throttle_problems(gpu)
    for name in named or [name for name in backend_names() if name not in quick]:
        examined.append(backends.check_fully(name))
        _show(examined[-1], screen, in_full=True)

    problems = [*_of_installation(examined, bool(in_reach)), *problems, *processor_problems()]
    problems += backends.backend_problems(examined)
    _show_problems(problems, [each.name for each in examined if each.start_failure], screen)
    return int(any(each.is_fault for each in examined))


def _of_installation(examined: list[BackendStatus], has_a_gpu: bool) -> list[Problem]:
    packages, found = libraries.installed_packages(), read_driver()
    # A library that is kept from the GPU has shown nothing of itself.
    excused = {"jax-gpu"} if driver.is_jax_kept_off() else set()
    broken = {each.name for each in examined if each.is_broken and has_a_gpu} - excused
    return [
        *driver.driver_problems(found, libraries.gpu_packages(packages)),
        *driver.visibility_problems(),
        *libraries.library_problems(packages, found, broken, [each.name for each in examined]),
    ]


def _show(found: BackendStatus, screen: Screen, in_full: bool) -> None:
    if start_failure := found.start_failure:
        screen.line(f"{found.name}: {start_failure.status}: {start_failure.reason}", "bold")
        return
    state = "broken" if found.is_fault else "ok" if found.is_done else "no answer in time"
    versions = found.info.versions.items() if found.info else ()
    facts = [found.info.device_name if found.info else None, *(" ".join(pair) for pair in versions)]
    screen.line(
        ": ".join(filter(None, (found.name, state, ", ".join(filter(None, facts))))), "bold"
    )
    for check, reply in found.checks.items():
        if in_full or reply.status.is_fault:
            screen.line(f"  {reply.status:<6}  {check:<9}  {reply.reason}")


def _show_problems(problems: list[Problem], skipped: list[str], screen: Screen) -> None:
    screen.line()
    if not problems:
        checked = "the backends that started" if skipped else "the installation"
        screen.line(f"No problem was found with the machine or {checked}.")
    if skipped:
        screen.line(f"Not checked, for the reasons above: {', '.join(skipped)}")
    for problem in problems:
        screen.line(f"Problem: {problem.what}", "bold")
        for command, case in problem.remedies:
            screen.line(f"    {command}" + f"    # {case}" * bool(case))
