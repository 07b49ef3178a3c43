"""Read a card's slow counters, which say nothing of a window shorter than their period."""

from time import monotonic, sleep

from arraybench.results.gpu import Occupancy
from arraybench.system.nvml import Gpu

# NVML's utilisation is that of its last whole period, which lasts up to 1 s. Two hold one.
UTILISATION_WINDOW_S = 2.0
# The energy counter moves in steps, of 0.1 s on an H100.
_FEWEST_ENERGY_STEPS = 10
_LONGEST_ENERGY_STEP_S = 0.5
_POLL_S = 0.005
# Reading the energy counter takes milliseconds, by which its steps can seem further apart.
_WINDOW_S = 1.1 * UTILISATION_WINDOW_S
IDLE_BELOW = 0.1


def occupancy(card: Gpu, after_round: int) -> Occupancy:
    """Call it with no worker running. It waits for their work to pass out of the counter."""
    deadline = monotonic() + UTILISATION_WINDOW_S
    while (rates := card.ask("UtilizationRates")) and rates.gpu >= 100 * IDLE_BELOW:
        if monotonic() > deadline:
            break
        sleep(10 * _POLL_S)
    processes = card.ask("ComputeRunningProcesses")
    count = None if processes is None else len(processes)
    return Occupancy(after_round, rates and rates.gpu / 100, count, card.used_mib)


def _watch(card: Gpu, began: float) -> tuple[float | None, float | None, float | None]:
    """The two utilisations, and the mean power between two steps of the energy counter."""
    # The first step still has time from before the calls began.
    first = _energy_step(card)
    second = first and _energy_step(card)
    sleep(max(0.0, began + _WINDOW_S - monotonic()))
    rates, watts = card.ask("UtilizationRates"), None
    if first and second and (last := _energy_step(card)):
        seconds, joules = last[0] - second[0], last[1] - second[1]
        if seconds >= _FEWEST_ENERGY_STEPS * (second[0] - first[0]) and joules > 0:
            watts = joules / seconds
    return rates and rates.gpu / 100, rates and rates.memory / 100, watts


def _energy_step(card: Gpu) -> tuple[float, float] | None:
    """When the counter next moves, and its joules then."""
    before, deadline = card.ask("TotalEnergyConsumption"), monotonic() + _LONGEST_ENERGY_STEP_S
    while before is not None and monotonic() < deadline:
        sleep(_POLL_S)
        if (now := card.ask("TotalEnergyConsumption")) not in (before, None):
            return monotonic(), now / 1000
    return None
