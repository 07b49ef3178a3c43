"""Every ranking is by level of effort: as written, one switch, rewritten."""

from records import EDITS, linear, make_run, own_run, with_edits, with_port

from arraybench.analysis.effort import level_of


def levels(run):
    return {
        f"{key.backend} {key.kernel}": level_of(point, run.backends, run.header.kernels).words
        for key, point in run.points.items()
    }


def test_the_level_of_a_built_in_kernel():
    expected = {
        "numba triad": "as written",
        "numba-parallel triad": "one switch",
        "numba triad_tuned": "rewritten",
        "numpy triad_tuned": "as written",
        "cupy tuned": "rewritten",
        "torch-cpu softmax": "rewritten",
    }
    run = make_run(dict.fromkeys(expected, linear), sizes=[8])
    run.backends["numba"].tuned_forms.append("triad_tuned")
    for key, point in run.points.items():
        point.substituted = key.backend == "torch-cpu"
    assert levels(run) == expected


def test_a_port_is_rewritten_but_neither_an_edit_nor_a_functions_name_is():
    expected = {
        "numba tuned": "rewritten",
        "numba-parallel tuned": "one switch",
        "jax-cpu tuned": "as written",
    }
    run = with_port(own_run(dict.fromkeys(expected, linear), sizes=[8]), "numba")
    assert levels(with_edits(run, EDITS, "jax-cpu")) == expected
