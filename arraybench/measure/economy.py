"""What a long run leaves out for its slow calls, which would take most of its time."""

import math

from arraybench.measure.plan import Plan
from arraybench.measure.protocol import Reply
from arraybench.measure.timing import SAMPLING_S
from arraybench.results.model import Key

_SLOW_S = 0.004
_FEWEST_ROUNDS, _SHARE_OF_ROUNDS = 3, 0.6
_AS_QUICK, _ONE_CORE = 1.05, 1.2


class Economy:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._slow: set[Key] = set()
        self._warm: set[Key] = set()

    def observe(self, key: Key, reply: Reply, device: str) -> None:
        """A point's first round."""
        seconds = min(reply.seconds)
        if not self._plan.is_long or seconds < _SLOW_S:
            return
        self._slow.add(key)
        # Threads on the CPU need a call to be found by, before they can be bound.
        is_alone = device != "cpu" or (reply.cores or 0) <= _ONE_CORE
        if is_alone and seconds >= SAMPLING_S and (reply.first_call_s or 0) <= _AS_QUICK * seconds:
            self._warm.add(key)

    def warms_up(self, key: Key) -> bool:
        return key not in self._warm

    def rounds_of(self, key: Key) -> int:
        rounds = self._plan.rounds
        fewer = max(_FEWEST_ROUNDS, math.ceil(_SHARE_OF_ROUNDS * rounds))
        return min(rounds, fewer) if key in self._slow else rounds
