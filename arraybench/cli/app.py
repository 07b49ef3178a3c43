"""The command line. Heavy imports wait in `commands`, so that `--help` is quick."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from arraybench.errors import InputError

app = typer.Typer(
    help="Which array library is fastest, and from what size the GPU beats the CPU.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


class Format(StrEnum):
    TABLE = "table"
    JSON = "json"
    CSV = "csv"
    MARKDOWN = "markdown"
    HTML = "html"


Names = list[str] | None
Backends = Annotated[
    Names, typer.Option(metavar="A,B", help="numpy, numba, jax-cpu, cupy, jax-gpu")
]
Kernels = Annotated[Names, typer.Option(metavar="A,B", help="loop, vectorized, dot, tuned, matmul")]
Dtypes = Annotated[Names, typer.Option(metavar="A,B", help="float16, float32, float64")]
Modes = Annotated[Names, typer.Option(metavar="A,B", help="resident, roundtrip, pinned")]
Sizes = Annotated[Names, typer.Option(metavar="N,M", help="Any sizes, such as 1000,1e6,2^20")]
Formats = Annotated[Format, typer.Option("--format", case_sensitive=False, help="What to print")]
Output = Annotated[Path | None, typer.Option(metavar="FILE", help="Write here")]
_SIDE = "A record, a folder, a commit, a run's id, a machine's name, or a version as in jax==0.8"


@app.command()
def run(
    backend: Backends = None,
    kernel: Kernels = None,
    dtype: Dtypes = None,
    mode: Modes = None,
    sizes: Sizes = None,
    rounds: Annotated[
        int | None, typer.Option(min=1, help="Fresh processes per backend  [default: 5]")
    ] = None,
    quick: Annotated[bool, typer.Option("--quick", help="One round, so no intervals")] = False,
    timeout: Annotated[
        float | None,
        typer.Option(metavar="SECONDS", help="Time allowed for one point  [default: 60]"),
    ] = None,
    threads: Annotated[
        int | None, typer.Option(min=1, help="Cores that every backend may use  [default: all]")
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option(metavar="RUN.jsonl", help="The record  [default: in arraybench-runs/]"),
    ] = None,
    format_: Formats = Format.TABLE,
) -> None:
    """Measure, save the run, and print the verdicts."""
    from arraybench.cli import commands

    if quick and rounds not in (None, 1):
        raise InputError("--quick means one round; give either it or --rounds")
    typed = commands.Typed(backend, kernel, dtype, mode, sizes)
    raise typer.Exit(commands.run(typed, 1 if quick else rounds, timeout, output, format_, threads))


@app.command()
def report(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[RUN.jsonl | FOLDER]...", help="[default: results/ and arraybench-runs/]"
        ),
    ] = None,
    backend: Backends = None,
    kernel: Kernels = None,
    dtype: Dtypes = None,
    mode: Modes = None,
    sizes: Sizes = None,
    format_: Formats = Format.TABLE,
    output: Output = None,
) -> None:
    """Print the times and verdicts of saved runs."""
    from arraybench.cli import commands

    typed = commands.Typed(backend, kernel, dtype, mode, sizes)
    raise typer.Exit(commands.report(paths or [], typed, format_, output))


@app.command()
def diff(
    old: Annotated[str, typer.Argument(metavar="OLD", help=_SIDE)],
    new: Annotated[str, typer.Argument(metavar="NEW", help=_SIDE)],
    backend: Backends = None,
    kernel: Kernels = None,
    dtype: Dtypes = None,
    mode: Modes = None,
    sizes: Sizes = None,
    format_: Formats = Format.TABLE,
    output: Output = None,
) -> None:
    """Say what is slower or faster in NEW, and what else differs. Exits 1 on a slowdown."""
    from arraybench.cli import commands

    typed = commands.Typed(backend, kernel, dtype, mode, sizes)
    raise typer.Exit(commands.diff(old, new, typed, format_, output))


def main() -> None:
    # A console that cannot show "µs" or "×" should still get the figures.
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        app()
    except InputError as error:
        print(f"arraybench: {error}", file=sys.stderr)
        sys.exit(2)
