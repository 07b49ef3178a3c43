"""Seeded properties of the size parser, of the record and of crossovers."""

import json
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from records import SIZES, linear, make_run, save

from arraybench import find_crossover
from arraybench.analysis.verdicts import analyse
from arraybench.errors import InputError
from arraybench.modes import MODES
from arraybench.report.export.formats import to_csv, to_json, to_markdown
from arraybench.report.extras import Extras
from arraybench.report.terminal.screen import to_text
from arraybench.results.model import Key, Point, Samples, Status
from arraybench.results.reader import parse, read_run
from arraybench.selection import parse_sizes
from arraybench.sizes import LARGEST_SIZE

FIXTURES = sorted((Path(__file__).parents[1] / "data").glob("format-*.jsonl"))
sizes = st.integers(1, LARGEST_SIZE)


def spellings(size):
    found = [f"{size}", f"{size:_}", f"{size:_}".replace("_", " "), f"{size}.0", f"{size:.12E}"]
    return st.sampled_from([*found, f" {size}^1", f"{size} ** 1 "])


@given(st.lists(sizes, min_size=1), st.data())
def test_sizes_read_the_same_however_they_are_spelt_and_grouped(values, data):
    words = [data.draw(spellings(size)) for size in values]
    expected = tuple(sorted(set(values)))
    assert parse_sizes(words) == parse_sizes([", ".join(words)]) == expected


@given(st.integers(1, 1100), st.integers(0, 45), st.sampled_from(["^", "**"]))
def test_a_power_is_exact_or_refused(base, exponent, sign):
    if base**exponent <= LARGEST_SIZE:
        assert parse_sizes([f"{base}{sign}{exponent}"]) == (base**exponent,)
    else:
        with pytest.raises(InputError, match=r"2\^40"):
            parse_sizes([f"{base}{sign}{exponent}"])


@given(st.text("0123456789e^*._,+- \t\n") | st.text())
@example("9" * 5000)
@example("9**9**9")
def test_any_text_gives_sizes_within_the_limits_or_an_error_that_names_the_option(text):
    try:
        found = parse_sizes([text])
    except InputError as error:
        found, message = None, str(error)
    if found is None:
        assert message.startswith("--sizes")
    else:
        assert 1 <= min(found) <= max(found) <= LARGEST_SIZE


# As a record keeps them.
times = st.floats(1e-9, 1e4).map(lambda seconds: float(f"{seconds:.5g}"))
counts = st.integers(1, 10**12)
samples = st.builds(
    Samples, counts, counts, st.lists(times, min_size=1), st.none() | times, st.none() | times
)
points = st.builds(
    Point,
    st.builds(Key, st.just("numpy"), st.text(), st.just("float32"), sizes, st.sampled_from(MODES)),
    st.text(),
    st.sampled_from(Status),
    reason=st.none() | st.text() | st.just('[{"\\' * 20),
    error=st.none() | times | st.just(0.0),
    first_call_s=st.none() | times,
    rounds=st.lists(samples, max_size=3),
    mutates=st.booleans(),
    host_bytes=st.none() | counts,
)


@settings(max_examples=50)
@given(st.lists(points, max_size=4), st.text(), st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))
def test_a_record_reads_back_as_written_and_as_saved_again(tmp_path_factory, own, name, encoding):
    run = make_run({"numpy dot": linear}, machine=name)
    run = replace(run, points={point.key: point for point in own})
    path = save(run, tmp_path_factory.mktemp("record") / "run.jsonl")
    assert read_run(path) == run
    path.write_text(path.read_text(), encoding, newline="\r\n")
    assert read_run(path) == run


def reports(run):
    machines, extras = analyse([run]), Extras(explain=True)
    return [render(machines, extras=extras) for render in (to_text, to_markdown, to_json, to_csv)]


@settings(max_examples=40)
@given(st.sampled_from(FIXTURES), st.data())
def test_a_record_cut_anywhere_keeps_its_whole_lines_and_is_reported_as_partial(path, data):
    text = path.read_text()
    cut = text[: data.draw(st.integers(text.index("\n"), len(text) - 2))]
    run, lines = parse(path, cut), [line for line in text.splitlines() if line in cut.split("\n")]
    kinds = [json.loads(line)["type"] for line in lines]
    assert len(run.points) == kinds.count("point")
    assert sum(len(point.rounds) for point in run.points.values()) == kinds.count("samples")
    table, markdown, exported, _ = reports(run)
    assert "PARTIAL" in table
    assert "PARTIAL" in markdown
    assert json.loads(exported)["runs"][0]["partial"]


@settings(max_examples=60)
@given(st.sampled_from(FIXTURES), st.data())
def test_a_record_with_any_value_changed_is_reported_or_refused_by_name(path, data):
    entries = list(map(json.loads, path.read_text().splitlines()))
    holder = data.draw(st.sampled_from(entries))
    while (
        isinstance(holder[name := data.draw(st.sampled_from(list(holder)))], dict) and holder[name]
    ):
        holder = holder[name]
    holder[name] = data.draw(st.sampled_from([None, 0, -1, 1e308, 10**400, "", "x", [], {}, [0]]))
    with suppress(InputError):
        assert all(reports(parse(path, "\n".join(map(json.dumps, entries)))))


@st.composite
def rivals(draw):
    """Two curves with a fixed cost, a cost per element and noise."""

    def curve():
        fixed, each = draw(st.floats(1e-7, 1e-4)), draw(st.floats(1e-11, 1e-8))
        noise = st.lists(st.floats(0.9, 1.2), min_size=5, max_size=5)
        return {n: [(fixed + each * n) * factor for factor in draw(noise)] for n in SIZES[::2]}

    return curve(), curve()


def verdict(baseline, candidate):
    found = find_crossover(baseline, candidate)
    return found.outcome, found.low, found.high


@settings(max_examples=40)
@given(rivals())
def test_a_verdict_depends_on_neither_the_unit_nor_the_order_of_sizes(pair):
    changed = ({n: [1024 * t for t in each[n]] for n in reversed(each)} for each in pair)
    assert verdict(*changed) == verdict(*pair)


@settings(max_examples=40)
@given(rivals())
def test_no_backend_beats_itself_and_no_two_beat_each_other(pair):
    first, second = pair
    assert verdict(first, first)[0] in ("tie", "unknown")
    assert not {verdict(first, second)[0], verdict(second, first)[0]} <= {"always", "crosses"}
    assert verdict(first, {n: [t / 10 for t in first[n]] for n in first})[0] == "always"
