"""Turn the rankings into rows of the JSON export."""

from dataclasses import asdict

from arraybench.analysis.effort import Level
from arraybench.analysis.ranking import Ranking
from arraybench.analysis.verdicts import Findings
from arraybench.report.export.rows import Rows, effort_fields
from arraybench.report.rankings import winner_words
from arraybench.report.summary import overall_words

_FORMS = {Level.AS_WRITTEN: "written", Level.ONE_SWITCH: "switch", Level.REWRITTEN: "tuned"}


def winner_rows(rankings: list[Ranking]) -> Rows:
    """Yield a row for each range of sizes in each ranking."""
    for ranking in rankings:
        for winner_range in ranking.winner_ranges:
            efforts = winner_range.efforts.items()
            yield {
                "computation": ranking.computation,
                **({"kernel": ranking.kernel} if ranking.kernel else {}),
                **({"backend": ranking.backend} if ranking.backend else {}),
                "dtype": ranking.dtype,
                "mode": ranking.mode,
                "level": ranking.level.words,
                **{name: each for name, each in vars(winner_range).items() if name != "efforts"},
                "tie": winner_range.is_tie,
                "run": ranking.run,
                "words": winner_words(winner_range, ranking),
                "ports": [series.backend for series, each in efforts if each.port],
                "edits": [
                    {"backend": series.backend, "kernel": series.kernel, **asdict(edit)}
                    for series, each in efforts
                    for edit in each.edits
                ],
            }


def lower_winner_rows(findings: Findings) -> Rows:
    """Yield the rows of every ranking at the levels of effort below its highest."""
    rankings = (*findings.rankings, *findings.kernel_rankings, *findings.variant_rankings)
    return winner_rows([lower for each in rankings for lower in each.by_level[:-1]])


def overall_rows(findings: Findings, of_one_device: bool = False) -> Rows:
    """Yield a row for each library's score at each level, among all libraries or one device's."""
    for overall in (each for each in findings.overall if bool(each.device) == of_one_device):
        for level, scores in overall.scores.items():
            if level is Level.ONE_SWITCH and level not in overall.levels:
                continue
            for library, score in scores.items():
                yield {
                    "backend": library,
                    **({"device": overall.device} if of_one_device else {}),
                    "form": _FORMS[level],
                    **{name: getattr(overall, name) for name in ("dtype", "mode", "reference")},
                    **asdict(score),
                    "sizes": overall.sizes,
                    "words": overall_words(overall),
                    **effort_fields(overall.effort(level, library)),
                    "switches": overall.switches[level, library],
                }
