import json

import pytest
from records import flat, linear, make_run, save

from arraybench.analysis.cost import Prices, compare_costs
from arraybench.analysis.verdicts import analyse
from arraybench.errors import InputError
from arraybench.report.prices import parse_prices

CURVES = {"numpy dot": linear, "numba dot": linear, "cupy dot": flat}


@pytest.mark.parametrize("ratio", [0.25, 1, 10])
def test_the_crossover_moves_with_the_ratio_of_the_prices(ratio):
    found = list(compare_costs(analyse([make_run(CURVES)])[0], Prices(0.36, 0.36 * ratio)))
    assert [bill.verdict.series.backend for bill in found] == ["cupy"] * 2
    crossover = found[0].comparison.crossover
    assert crossover.low < 6000 * ratio < crossover.high
    assert crossover.size == pytest.approx(6000 * ratio, rel=0.01)
    assert (found[0].cpu_cost, found[0].gpu_cost) == pytest.approx((2**20 * 1e-13, 6e-10 * ratio))


def test_a_faster_gpu_can_be_dearer_at_every_size(cli, tmp_path):
    save(make_run(CURVES), tmp_path / "run.jsonl")
    words = "report run.jsonl --cpu-price $0.1 --gpu-price 100"
    text = cli(words).stdout
    assert "at CPU $0.10 and GPU $100.00 an hour" in text
    assert "never cheaper; 5.7× dearer at 1,048,576" in text
    costs = json.loads(cli(f"{words} --format json").stdout)["costs"]
    assert [each["outcome"] for each in costs] == ["never"] * 2


def test_without_a_gpu_the_report_says_why_there_are_no_costs(cli, tmp_path):
    save(make_run({"numpy dot": linear}), tmp_path / "run.jsonl")
    assert "there are no costs" in cli("report run.jsonl --cpu-price 1 --gpu-price 2").stdout


@pytest.mark.parametrize(
    "typed",
    ["2.5", " 2.50 ", "$2.50", "2,50", "2.5/h", "$2.50/hr", "2.5 usd per hour", "USD 2.500"],
)
def test_prices_as_people_type_them(typed):
    assert parse_prices("$.5", typed) == Prices(0.5, 2.5, "$")


@pytest.mark.parametrize(
    ("cpu", "gpu", "message"),
    [
        ("1", None, "both prices"),
        ("0", "1", "above 0"),
        ("-1", "1", "above 0"),
        ("1", "nan", "above 0"),
        ("1", "700/month", "of an hour"),
        ("1", "1,234", "write 1234 or 1.234"),
        ("1 €", "$2", "one currency"),
    ],
)
def test_bad_prices_are_refused(cpu, gpu, message):
    with pytest.raises(InputError, match=message):
        parse_prices(cpu, gpu)
