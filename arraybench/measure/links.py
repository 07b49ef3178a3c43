"""Measure the links between a split backend's devices."""

from collections.abc import Iterator
from itertools import permutations

from arraybench.measure.devices import visible_cards
from arraybench.measure.plan import Plan
from arraybench.measure.process import Worker
from arraybench.measure.protocol import Peers
from arraybench.measure.topology import UNKNOWN, link_between
from arraybench.results.gpu import Link


def measure_links(worker: Worker, plan: Plan) -> Iterator[Link]:
    count, on_gpus = worker.info.devices or 1, worker.info.device == "gpu"
    cards = (visible_cards(plan.devices) or []) if on_gpus else []
    for source, target in permutations(range(count), 2):
        kind = UNKNOWN if on_gpus else "host memory"
        if len(cards) >= count:
            kind = link_between(cards[source], cards[target])
        reply = worker.measure(Peers(source, target), plan.timeout_s)
        yield Link(source, target, kind, reply.ceiling, reply.reason)
