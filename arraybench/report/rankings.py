"""Build the tables of the fastest libraries, by range of sizes and level of effort."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import compress

from arraybench.analysis.effort import Effort, Level
from arraybench.analysis.ranking import Ranking, WinnerRange
from arraybench.analysis.verdicts import Findings
from arraybench.report import labels
from arraybench.report.tables import Table


def ranking_tables(findings: Findings) -> list[Table]:
    """Return a table for each computation and dtype, of the fastest by mode, effort and size."""
    groups = defaultdict(list)
    for ranking in findings.rankings:
        groups[ranking.computation, ranking.dtype].append((ranking.mode, ranking))
    tables = []
    for (computation, dtype), rankings in groups.items():
        has_variants = any(each.winner_ranges[0].variants for _, each in rankings)
        title = f"Which {'variant and ' * has_variants}library: {computation}, {dtype}"
        tables.append(ranking_table(title, "mode", rankings))
    return tables


def ranking_table(title: str, subject: str, rankings: list[tuple[str, Ranking]]) -> Table:
    """Return a table of named rankings, without a column of levels or sizes that says nothing."""
    has_levels = any(each.level > Level.AS_WRITTEN for _, each in rankings)
    has_sizes = not all(each.has_one_size for _, each in rankings)
    shown = [True, has_levels, has_sizes, True]
    heads, *rows = (
        list(compress(row, shown))
        for row in [[subject, "effort", "sizes", "fastest"]]
        + [row for name, each in rankings for row in _rows(name, each)]
    )
    note = needing_more_words(level for _, each in rankings for level in each.by_level)
    return Table(title, heads, rows, note=note)


def _rows(name: str, ranking: Ranking) -> list[list[str]]:
    """Return a row for each range at each level, or just one for a level that changes nothing."""
    rows, below = list[list[str]](), None
    for level in ranking.by_level:
        ranges = [
            [labels.size_range(each.first, each.last), winner_words(each, level)]
            for each in level.winner_ranges
        ]
        first, *others = [["", "as above"]] if ranges == below else ranges
        rows += [[name * (not rows), level.level.words, *first], *(["", "", *e] for e in others)]
        below = ranges
    return rows


def needing_more_words(rankings: Iterable[Ranking]) -> str:
    """Name the libraries that some of these rankings lack, as their times take more effort."""
    names = ", ".join(dict.fromkeys(name for each in rankings for name in each.needing_more))
    return f"Not timed as written, so ranked only with more effort: {names}." if names else ""


def winner_names(winner_range: WinnerRange, ranking: Ranking) -> list[str]:
    """Name each of the fastest of a range: a library with any switch, or a variant on one."""
    efforts = {series[:2]: effort for series, effort in winner_range.efforts.items()}

    def name(backend: str, kernel: str) -> str:
        text = labels.backend_name(backend, ranking.backends)
        if ranking.backend:
            text = kernel + text.removeprefix(ranking.backend)
        elif winner_range.variants:
            text = f"{kernel} on {text}"
        elif kernel not in (ranking.kernel, ranking.computation):
            text += f" ({kernel})"
        text += f" ({labels.SUBSTITUTED})" * ((backend, kernel) in ranking.substituted)
        return labels.marked(text, efforts.get((backend, kernel), Effort()))

    return [
        name(backend, each)
        for backend, kernel in winner_range.winners.items()
        for each in winner_range.variants.get(backend, [kernel])
    ]


def winner_words(winner_range: WinnerRange, ranking: Ranking) -> str:
    """Name the fastest of a range of sizes, saying if they tie and adding any notes."""
    text = ", ".join(winner_names(winner_range, ranking))
    if winner_range.is_tie:
        text = f"{'tie' if winner_range.within_margin else 'tie within the noise'}: {text}"
    notes = [f"{name} is not ranked here" for name in winner_range.absent]
    notes += ["one round"] * (ranking.rounds < 2) + ["across runs"] * (ranking.run is None)
    return "; ".join([text, *notes])
