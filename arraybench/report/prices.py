"""Read hourly prices as people type them."""

import re

from arraybench.analysis.cost import Prices
from arraybench.errors import InputError

_CURRENCY = r"[$€£¥₹]|[a-z]{3}"
_PRICE = re.compile(
    rf"(?P<before>{_CURRENCY})? ?(?P<amount>\d{{0,9}}[.,]?\d{{1,9}}) ?(?P<after>{_CURRENCY})??"
    r"(?: ?(?:/|per) ?(?:h|hr|hour))?",
    re.I | re.A,
)
_SYMBOLS = {"USD": "$", "EUR": "€", "GBP": "£"}


def parse_prices(cpu: float | str | None, gpu: float | str | None) -> Prices | None:
    """Read the two prices of an hour, if they are given, from numbers or text."""
    if cpu is None and gpu is None:
        return None
    if cpu is None or gpu is None:
        raise InputError("a cost needs both prices; give --cpu-price and --gpu-price, for an hour")
    (cpu_price, first), (gpu_price, second) = _price("--cpu-price", cpu), _price("--gpu-price", gpu)
    if first and second and first != second:
        raise InputError(f"the prices are in {first} and {second}; give both in one currency")
    return Prices(cpu_price, gpu_price, first or second)


def _price(option: str, typed: float | str) -> tuple[float, str]:
    if isinstance(typed, int | float) and 0 < typed < 1e9:
        return float(typed), ""
    found = _PRICE.fullmatch(" ".join(str(typed).split()))
    if not found or not (amount := float(found["amount"].replace(",", "."))):
        raise InputError(f"{option} is {typed!r}; give the price of an hour, above 0, as in 2.50")
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", found["amount"]):
        both = (found["amount"].replace(",", mark) for mark in ("", "."))
        raise InputError(
            f"{option} is {typed!r}, which can be read two ways; write {' or '.join(both)}"
        )
    currency = (found["before"] or found["after"] or "").upper()
    return amount, _SYMBOLS.get(currency, currency)
