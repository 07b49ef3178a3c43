"""The kinds of number in a record. msgspec checks their bounds as it reads."""

from typing import Annotated

from msgspec import Meta

# Beyond any measurement, and small enough that products of a few are finite.
_VAST, _MOST = 1e30, 2**63 - 1

Whole = Annotated[int, Meta(ge=-_MOST, le=_MOST)]
Count = Annotated[int, Meta(gt=0, le=_MOST)]
Positive = Annotated[float, Meta(gt=0, lt=_VAST)]
NonNegative = Annotated[float, Meta(ge=0, lt=_VAST)]
