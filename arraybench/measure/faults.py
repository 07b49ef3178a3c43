"""A user's function that is wrong once on a backend is not ranked where it happens to pass."""

from arraybench.measure.plan import Plan
from arraybench.results.model import Key


class Faults:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._reasons: dict[tuple[str, str, str], str] = {}

    def add(self, key: Key, reason: str) -> None:
        if self._plan.briefing is None:
            return
        # Rounding may be to blame in float32, and then says nothing against float64.
        dtypes = self._plan.outlines[key.kernel].dtypes if key.dtype == "float64" else [key.dtype]
        if not reason.startswith("at size"):
            reason = f"at size {key.size:,}, {reason}"
        for dtype in dtypes:
            where = "" if dtype == key.dtype else f"in {key.dtype} "
            self._reasons.setdefault((key.backend, key.kernel, dtype), where + reason)

    def reason_for(self, key: Key) -> str | None:
        return self._plan.outlines[key.kernel].fault or self._reasons.get(key[:3])
