"""The view that explains a point."""

from records import flat, linear, make_run, save
from visitor import H100

from arraybench.analysis.cost import Prices
from arraybench.cli.reports import RawSelection, report
from arraybench.report.extras import Extras


def test_it_names_the_cause_and_leads_to_the_other_sizes(visit, committed):
    """Check that the Why view gives a cause and a remedy, and links to other sizes."""
    visitor = visit(committed[0], view="why", machine=H100, mode="roundtrip", at=2**26)
    heading = visitor.page.locator("h2", has_text="cupy", has_not_text="with")
    panel = visitor.page.locator("section.panel", has=heading)
    for part in ("Transfer-bound", "transfer in", "unexplained", "Keep the data on the device for"):
        assert part in panel.inner_text()
    visitor.after(panel.get_by_role("link", name="too small").click)
    assert "Batch to size" in panel.inner_text()


def test_it_shows_costs_where_prices_were_given(visit, tmp_path):
    """Check that the Why view has the cost verdict when prices are given."""
    record = save(make_run({"numpy dot": linear, "cupy dot": flat}), tmp_path / "run.jsonl")
    report(
        [record],
        RawSelection(*[None] * 5),
        "html",
        tmp_path / "page.html",
        Extras(prices=Prices(1, 9)),
    )
    assert (
        "undercuts it between 32,768 and 65,536" in visit(tmp_path / "page.html", view="why").text()
    )
