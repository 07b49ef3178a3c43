"""The page ranks libraries by level of effort, and draws a switch as a part of its library."""

from records import linear, make_run

from arraybench.report.html.page import COLOURS
from arraybench.results.model import Status


def test_levels_on_the_map_in_the_charts_and_in_the_ranking_for_a_number_of_calls(visit, page_of):
    factors = {"numpy triad": 9, "numba triad": 8, "jax-gpu triad": 2, "cupy triad": 4}
    factors |= {"cupy-fuse triad": 1, "cupy-graph triad": 6, "cupy triad_tuned": 0.5}
    curves = {name: lambda n, by=by: by * linear(n) for name, by in factors.items()}
    run = make_run(curves | {"torch-gpu triad": lambda n: Status.SKIPPED}, sizes=[8, 16, 32])
    run.backends["cupy"].tuned_forms.append("triad_tuned")
    visitor = visit(page_of(run), view="verdicts")
    assert visitor.page.eval_on_selector_all(".map a", "all => all.map(each => each.title)") == [
        "as written, 8 to 32: jax-gpu",
        "one switch, 8 to 32: cupy with cupy.fuse",
        "rewritten, 8 to 32: cupy (triad_tuned)",
    ]
    assert visitor.text(".panel .legend").split()[:2] == ["cupy", "jax-gpu"]
    assert "CUDA graph" not in visitor.text()
    visitor.unfold()
    assert "cupy with a CUDA graph\tnever faster; 1.5× slower at 32" in visitor.text()
    assert "lacks numba-parallel" in visitor.text()
    assert "--backend numpy,cupy,cupy-fuse,cupy-graph,jax-gpu,numba,numba-par" in visitor.text()
    assert visitor.choose("effort", "as written").rows(".panel .words")[0] == ["8 to 32", "jax-gpu"]

    lines = visitor.go(view="explore", kernel="triad_tuned").traces(0)
    assert list(lines) == ["cupy resident", "cupy-fuse resident", "cupy-graph resident"]
    assert {each["line"]["color"] for each in lines.values()} == {COLOURS["cupy"]}
    assert len({each["line"]["dash"] for each in lines.values()}) == 3
    assert lines["cupy-fuse resident"]["x"] == [8, 16, 32]

    visitor.go(view="explore", kernel="triad", effort="as written")
    assert set(visitor.traces(0)) == {"numpy", "numba", "jax-gpu resident", "cupy resident"}
    assert "cupy.fuse" not in visitor.text("#ranking")
    assert "cupy resident with cupy.fuse" in visitor.choose("effort", "one switch").text("#ranking")
