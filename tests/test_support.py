"""The shared checks fail as informatively as a test does."""

import checks
import pytest
from fakes import Plain


def test_a_failed_check_shows_its_values():
    in_float32 = Plain(lambda function, a, b: function(a, b).astype("float32"))
    with pytest.raises(AssertionError, match=r"dtype\('float32'\)"):
        checks.float64_stays_float64(in_float32)
