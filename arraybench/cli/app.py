"""The command line. Heavy imports wait inside the commands, so that `--help` is quick."""

import re
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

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
    Names,
    typer.Option(
        metavar="A,B",
        help="numpy, numba, jax-cpu, torch-cpu, cupy, jax-gpu, torch-gpu and plugins; "
        "on request jax-cpu-eager and jax-gpu-eager",
    ),
]
Kernels = Annotated[
    Names,
    typer.Option(
        metavar="A,B",
        help="core (loop, vectorized, dot, tuned, matmul), which `run` measures by default; "
        "workloads (triad, black_scholes, stencil, softmax, pairwise, each also with _tuned; "
        "attention, recurrence, histogram, fft, sort); matmul_tf32, matmul_bf16; or all",
    ),
]
Dtypes = Annotated[Names, typer.Option(metavar="A,B", help="float16, bfloat16, float32, float64")]
Modes = Annotated[Names, typer.Option(metavar="A,B", help="resident, roundtrip, pinned")]
Sizes = Annotated[Names, typer.Option(metavar="N,M", help="Any sizes, such as 1000,1e6,2^20")]
Formats = Annotated[Format, typer.Option("--format", case_sensitive=False, help="What to print")]
Output = Annotated[Path | None, typer.Option(metavar="FILE", help="Write here")]
Rounds = Annotated[
    int | None, typer.Option(min=1, help="Fresh processes per backend  [default: 5]")
]
Quick = Annotated[bool, typer.Option("--quick", help="One round, so no intervals")]
Timeout = Annotated[
    float | None, typer.Option(metavar="SECONDS", help="Time allowed for one point  [default: 60]")
]
Threads = Annotated[
    int | None, typer.Option(min=1, help="Cores that every backend may use  [default: all]")
]
Record = Annotated[
    Path | None,
    typer.Option(metavar="RUN.jsonl", help="The record  [default: in arraybench-runs/]"),
]
_SIDE = "A record, a folder, a commit, a run's id, a machine's name, or a version as in jax==0.8"


@app.command()
def run(
    backend: Backends = None,
    kernel: Kernels = None,
    dtype: Dtypes = None,
    mode: Modes = None,
    sizes: Sizes = None,
    rounds: Rounds = None,
    quick: Quick = False,
    timeout: Timeout = None,
    threads: Threads = None,
    output: Record = None,
    format_: Formats = Format.TABLE,
) -> None:
    """Measure the built-in kernels, save the run, and print the verdicts."""
    from arraybench.cli import commands, measuring, options

    typed = options.Typed(backend, kernel, dtype, mode, sizes)
    how = measuring.rounds_of(rounds, quick), timeout, output, format_, threads
    raise typer.Exit(commands.run(typed, *how))


class _WithShapes(TyperCommand):
    """`--args` takes every word up to the next option, which Click's options cannot do."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        words, taking = [], False
        for previous, word in zip(["", *args], args, strict=False):
            if word.startswith(("--", "-h")) or re.search(r"\.py(:|$)", word):
                taking = word.partition("=")[0] == "--args"
            elif taking and previous != "--args":
                words.append("--args")
            words.append(word)
        return super().parse_args(ctx, words)


@app.command(cls=_WithShapes)
def compare(
    target: Annotated[
        str,
        typer.Argument(
            metavar="FILE.py[:FUNCTION]", help="Without a function, every @kernel in the file"
        ),
    ],
    args: Annotated[
        Names,
        typer.Option(
            metavar="SHAPE ...", help="A shape for each array, and scalars by name: n,3 n steps=10"
        ),
    ] = None,
    backend: Backends = None,
    kernel: Annotated[Names, typer.Option(metavar="A,B", help="Among those of the file")] = None,
    dtype: Annotated[Names, typer.Option(metavar="A,B", help="float32, float64")] = None,
    mode: Modes = None,
    sizes: Sizes = None,
    rounds: Rounds = None,
    quick: Quick = False,
    timeout: Timeout = None,
    threads: Threads = None,
    output: Record = None,
    format_: Formats = Format.TABLE,
) -> None:
    """Run your own NumPy function on every backend, check it, and print the verdicts."""
    from arraybench.cli import commands, measuring, options
    from arraybench.user.source import from_file

    typed = options.Typed(backend, kernel, dtype, mode, sizes)
    how = measuring.rounds_of(rounds, quick), timeout, output, format_, threads
    raise typer.Exit(commands.run(typed, *how, from_file(target, args or ())))


@app.command()
def doctor(backend: Backends = None) -> None:
    """Check that adapters wait, keep dtypes, place and copy arrays, and use true float32."""
    from arraybench.cli.doctor import doctor

    raise typer.Exit(doctor(backend))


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
    from arraybench.cli import commands, options

    typed = options.Typed(backend, kernel, dtype, mode, sizes)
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
    from arraybench.cli import commands, options

    typed = options.Typed(backend, kernel, dtype, mode, sizes)
    raise typer.Exit(commands.diff(old, new, typed, format_, output))


def main() -> None:
    # A console that cannot show "µs" or "×" should still get the figures.
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        app()
    except InputError as error:
        print(f"arraybench: {error}", file=sys.stderr)
        sys.exit(2)
