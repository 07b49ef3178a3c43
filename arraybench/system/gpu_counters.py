"""Read a GPU's utilisation and energy counters, which update too slowly to measure one call."""

from time import monotonic, sleep

from pynvml import NVML_CLOCK_MEM, NVML_CLOCK_SM

from arraybench.results.gpu import GpuState, Occupancy
from arraybench.system.nvml import Gpu

# NVML reports its last whole period, which lasts up to 1 s. A window of 2 s always contains one.
UTILISATION_WINDOW_S = 2.0
# The energy counter moves in steps, of 0.1 s on an H100.
_FEWEST_ENERGY_STEPS = 10
_LONGEST_ENERGY_STEP_S = 0.5
_POLL_S = 0.005
# Reading the energy counter takes milliseconds, by which its steps can seem further apart.
_WINDOW_S = 1.1 * UTILISATION_WINDOW_S
IDLE_BELOW = 0.1


def read_state(gpu: Gpu) -> GpuState:
    """Read the GPU's current clocks, used memory and throttling."""
    # Read the throttling first, since it is the first to change once the GPU is idle.
    throttle = gpu.throttle()
    sm_mhz, memory_mhz = (gpu.ask("ClockInfo", clock) for clock in (NVML_CLOCK_SM, NVML_CLOCK_MEM))
    return GpuState(sm_mhz, memory_mhz, gpu.used_mib, throttle)


def occupancy(gpu: Gpu, after_round: int) -> Occupancy:
    """Measure other programs' use of a GPU.

    Call it with no worker running. It waits up to 2 s for the workers' load to leave the counter.
    """
    deadline = monotonic() + UTILISATION_WINDOW_S
    while (rates := gpu.ask("UtilizationRates")) and rates.gpu >= 100 * IDLE_BELOW:
        if monotonic() > deadline:
            break
        sleep(10 * _POLL_S)
    processes = gpu.ask("ComputeRunningProcesses")
    count = None if processes is None else len(processes)
    return Occupancy(after_round, rates and rates.gpu / 100, count, gpu.used_mib)


def read_window(gpu: Gpu, began: float) -> tuple[float | None, float | None, float | None]:
    """Return the GPU's compute and memory utilisation and its mean power, since `began`."""
    # The first step still has time from before the calls began.
    first = _energy_step(gpu)
    second = first and _energy_step(gpu)
    sleep(max(0.0, began + _WINDOW_S - monotonic()))
    rates, watts = gpu.ask("UtilizationRates"), None
    if first and second and (last := _energy_step(gpu)):
        seconds, joules = last[0] - second[0], last[1] - second[1]
        if seconds >= _FEWEST_ENERGY_STEPS * (second[0] - first[0]) and joules > 0:
            watts = joules / seconds
    return rates and rates.gpu / 100, rates and rates.memory / 100, watts


def _energy_step(gpu: Gpu) -> tuple[float, float] | None:
    """Wait for the energy counter to move, and return the time and its joules, or None."""
    before, deadline = gpu.ask("TotalEnergyConsumption"), monotonic() + _LONGEST_ENERGY_STEP_S
    while before is not None and monotonic() < deadline:
        sleep(_POLL_S)
        if (now := gpu.ask("TotalEnergyConsumption")) not in (before, None):
            return monotonic(), now / 1000
    return None
