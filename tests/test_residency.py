"""The transfers that a port needs, for logs whose answers are known."""

import pytest

from arraybench.residency import (
    ArrayUse,
    LoggedCall,
    SparedDownloads,
    needed_downloads,
    needed_uploads,
)

# The host needs a millisecond to read this much.
N = 20_000_000
TABLE = ArrayUse(-1, 8)


def chain(pauses):
    """Calls that each take the last one's output and a table, with these pauses between them."""
    calls, now = [], 0.0
    for i, pause_s in enumerate([*pauses, 0]):
        calls.append(LoggedCall("f", now, now + 1, [ArrayUse(i, N), TABLE], [ArrayUse(i + 1, N)]))
        now += 1 + pause_s
    return calls


def test_a_chain_uploads_its_first_inputs_and_downloads_its_last_output():
    assert needed_uploads(chain([0, 0])) == [N + 8, 0, 0]
    assert needed_downloads(chain([0, 0])) == [0, 0, N]


def test_an_output_is_downloaded_if_the_host_had_time_to_read_it():
    assert needed_downloads(chain([0.0009, 0.0011, 0])) == [0, N, 0, N]


def test_an_array_that_the_host_changed_is_downloaded_and_uploaded():
    first, second = chain([0])
    calls = [first, second._replace(inputs=[ArrayUse(99, N), TABLE])]
    assert needed_uploads(calls) == [N + 8, N]
    assert needed_downloads(calls) == [N, N]


def test_an_array_that_is_passed_twice_is_uploaded_once():
    assert needed_uploads([LoggedCall("f", 0, 1, [TABLE, TABLE], [])]) == [8]


def test_no_calls_need_nothing():
    assert needed_uploads([]) == needed_downloads([]) == []


def test_spared_downloads_add_up_over_a_long_run_in_bounded_memory():
    spared = SparedDownloads()
    for call in chain([0.01 * (i % 100 == 0) for i in range(999)]):
        spared.add(call, 0.5)
    assert spared.seconds() == pytest.approx(0.5 * (1000 - 10 - 1))
    assert len(spared._state[1]) < 256
