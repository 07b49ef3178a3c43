from records import SIZES, flat, linear, make_run

from arraybench.analysis.verdicts import analyse
from arraybench.report.rankings import winner_words
from arraybench.results.model import Status

TOP = SIZES[-1]


def winner_ranges(*runs, mode="resident"):
    (findings,) = analyse(runs)
    (ranking,) = (each for each in findings.rankings if each.mode == mode)
    return [(each.first, each.last, winner_words(each, ranking)) for each in ranking.winner_ranges]


def test_each_range_has_its_winner_by_its_best_kernel():
    curves = {
        "numpy dot": lambda n: 1e-7 + linear(n),
        "numba loop": lambda n: 1.0,
        "numba tuned": lambda n: 6e-7 + linear(n) / 4,
        "cupy dot": flat,
    }
    assert winner_ranges(make_run(curves)) == [
        (16, 512, "numpy"),
        (1024, 16384, "numba (tuned)"),
        (32768, TOP, "cupy"),
    ]


def test_data_on_the_host_is_a_contest_of_its_own():
    run = make_run({"numpy dot": linear, "cupy dot": flat, "cupy dot roundtrip": lambda n: 1})
    assert winner_ranges(run, mode="roundtrip") == [(16, TOP, "numpy")]


def test_each_kernel_has_its_own_winners_too():
    curves = {"numpy dot": linear, "cupy dot": flat, "numpy loop": flat, "cupy loop": lambda n: 1.0}
    (findings,) = analyse([make_run(curves)])
    winners = {
        ranking.kernel: [
            (winner_range.last, *winner_range.winners) for winner_range in ranking.winner_ranges
        ]
        for ranking in findings.kernel_rankings
        if ranking.mode == "resident"
    }
    assert winners == {"dot": [(4096, "numpy"), (2**20, "cupy")], "loop": [(2**20, "numpy")]}


def test_ties_are_called_ties():
    curves = {"numpy dot": linear, "numba dot": lambda n: linear(n) * 0.96, "cupy dot": flat}
    assert winner_ranges(make_run(curves)) == [(16, 4096, "tie: numpy, numba"), (8192, TOP, "cupy")]


def test_noise_is_not_passed_off_as_a_proven_tie():
    run = make_run({"numpy dot": linear, "numba dot": linear})
    for point in run.points.values():
        for samples in point.rounds:
            samples.seconds[0] *= 1.3**samples.round
    assert winner_ranges(run) == [(16, TOP, "tie within the noise: numpy, numba")]


def test_an_outlier_wins_nothing():
    curves = {
        "numpy dot": lambda n: linear(n) * (9 if n == 512 else 1),
        "numba dot": lambda n: 2 * linear(n),
    }
    assert winner_ranges(make_run(curves)) == [(16, TOP, "numpy")]


def test_an_unranked_point_never_wins_and_its_absence_is_told():
    curves = {
        "numpy dot": linear,
        "numba loop": lambda n: linear(n) / 2 if n < 999 else Status.INACCURATE,
    }
    assert winner_ranges(make_run(curves)) == [
        (16, 512, "numba (loop)"),
        (1024, TOP, "numpy; numba is not ranked here"),
    ]


def test_a_narrow_later_run_does_not_hide_a_contestant():
    full = make_run({"numpy dot": linear, "numba dot": lambda n: 1e-12, "cupy dot": flat})
    narrow = make_run({"numpy dot": linear, "cupy dot": flat}, "2", sizes=[5000, 7000])
    assert winner_ranges(full, narrow) == [(16, TOP, "numba")]


def test_a_ranking_across_runs_says_so():
    runs = make_run({"numpy dot": linear}), make_run({"cupy dot": flat}, "2")
    assert winner_ranges(*runs) == [
        (16, 4096, "numpy; across runs"),
        (8192, TOP, "cupy; across runs"),
    ]


def test_one_backend_is_no_contest():
    assert analyse([make_run({"numpy dot": linear, "numpy loop": flat})])[0].rankings == []
