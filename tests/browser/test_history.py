"""The History view, where series change their meaning."""

import pytest
from redefined import before, now


@pytest.mark.slow
def test_a_change_of_meaning_is_marked_and_no_line_crosses_it(visit, page_of):
    """Check the marks for a substitute that is gone, a new tuned form, and a new best-cpu."""
    case = {"view": "history", "dtype": "float32", "mode": "resident"}
    visitor = visit(page_of(before(), now()), kernel="softmax", at=256, **case)

    def lengths(chart, name):
        lines = (each for each in visitor.charts()[chart]["data"] if each.get("name") == name)
        return [len(each["x"]) for each in lines]

    assert (lengths(1, "torch-gpu resident"), lengths(1, "cupy resident")) == ([1, 1], [2])
    layout = visitor.charts()[1]["layout"]
    assert layout["annotations"][0]["text"].startswith("new meaning")
    assert layout["shapes"][0]["line"]["dash"] == "solid"
    assert "what torch-gpu runs: substitute → plain form" in visitor.text()

    visitor.go(kernel="softmax_tuned", **case)
    assert "what jax-gpu runs: plain form → tuned form" in visitor.text()
    assert "what torch-gpu runs" not in visitor.text()

    visitor.go(kernel="triad", baseline="numpy", **case)
    assert (lengths(0, "cupy resident"), "change of meaning" in visitor.text()) == ([2], False)
    visitor.go(kernel="triad", baseline="best-cpu", **case)
    assert "what best-cpu is chosen among: plain form → plain form, switch" in visitor.text()
    assert (lengths(0, "cupy resident"), lengths(1, "cupy resident")) == ([1, 1], [2])
