"""The calculator's totals for queued calls, and for libraries with switches."""

from dataclasses import replace

import pytest
from records import make_run, with_queue

from arraybench.analysis.queueing import with_queued_totals
from arraybench.analysis.verdicts import analyse
from arraybench.report.html.page import to_html

pytestmark = pytest.mark.slow


def run_of(microseconds):
    """Return a run whose times do not depend on the size, and that compiles nothing."""
    curves = {name: lambda n, t=t: t * 1e-6 for name, t in microseconds.items()}
    run = make_run(curves, sizes=[16, 64])
    for point in run.points.values():
        point.first_call_s = point.median_s
    return run


def totals(visitor, calls):
    """Type a number of calls, and return each row's name and total."""
    visitor.page.fill("[name=calls]", str(calls))
    return [tuple(row[:2]) for row in visitor.rows("#ranking")]


def test_queued_calls_are_chosen_kept_in_the_address_and_pay_for_one_wait(visit, tmp_path):
    """Check both choices, the address, the report's own choice, and a missing queued time."""
    times = {"numpy dot": 100, "jax-cpu dot": 175, "cupy dot": 300, "cupy dot roundtrip": 300}
    (findings,) = analyse([with_queue(run_of(times), "jax-cpu", lambda n: 74e-6)])
    (page := tmp_path / "page.html").write_text(to_html([with_queued_totals(findings)]), "utf-8")
    visitor = visit(page, view="explore", size=32)
    assert totals(visitor, 1)[:2] == [("numpy", "100 µs"), ("jax-cpu", "175 µs")]
    assert totals(visitor, 11)[:2] == [("jax-cpu", "915 µs"), ("numpy", "1.1 ms")]
    assert visitor.text("#ranking").startswith("11 queued calls at size 32: jax-cpu is quickest")
    assert "where there is no queued time: cupy resident." in visitor.text("#ranking")

    visitor.page.select_option("[name=wait]", "each")
    assert "wait=each" in visitor.page.url
    visitor.go(view="explore", wait="each")
    assert totals(visitor, 10)[:2] == [("numpy", "1 ms"), ("jax-cpu", "1.75 ms")]
    assert "queue" not in visitor.text("#ranking")


def test_a_library_has_one_row_with_the_switch_that_repays_its_compilation(visit, page_of):
    """Check the choice for few calls and for many, and a switch whose compilation is unknown."""
    times = {"cupy dot": 50, "cupy dot roundtrip": 50, "cupy-fuse dot": 20, "cupy-graph dot": 10}
    run = run_of({"numpy dot": 100, **times})
    for name, switch in (("cupy-fuse", "cupy.fuse"), ("cupy-graph", "a CUDA graph")):
        run.backends[name] = replace(
            run.backends["cupy"], name=name, switch_of="cupy", switch=switch
        )
    for key, point in run.points.items():
        point.first_call_s += key.backend == "cupy-fuse"
        point.first_call_disturbed = key.backend == "cupy-graph"
    visitor = visit(page_of(run), view="explore", wait="nonsense")
    graph, numpy = "cupy resident with a CUDA graph", ("numpy", "100 ms")
    assert totals(visitor, 1000) == [(graph, "≥ 10 ms"), ("cupy resident", "50 ms"), numpy]
    assert "The others: cupy resident with cupy.fuse, 1.02 s." in visitor.text("#ranking")
    assert totals(visitor, "1M")[:2] == [
        (graph, "≥ 10 s"),
        ("cupy resident with cupy.fuse", "21 s"),
    ]
    limit = "its compilation; cupy resident with cupy.fuse is quicker if that takes over 11 s"
    assert limit in visitor.text("#ranking")
