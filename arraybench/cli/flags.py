"""The options that several commands have."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from arraybench.errors import suggestion


class Format(StrEnum):
    TABLE = "table"
    JSON = "json"
    CSV = "csv"
    MARKDOWN = "markdown"
    HTML = "html"


def _format(word: str) -> Format:
    name = word.strip().lower()
    name = {"md": "markdown", "text": "table"}.get(name, name)
    if name not in list(Format):
        hint = suggestion(name, Format)
        raise typer.BadParameter(f"there is no {word!r}; {hint}choose from {', '.join(Format)}")
    return Format(name)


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
Formats = Annotated[
    Format, typer.Option("--format", parser=_format, metavar="FORMAT", help=", ".join(Format))
]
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
Device = Annotated[
    Names, typer.Option(metavar="N", help="The GPU, by its number in nvidia-smi or its UUID")
]
Telemetry = Annotated[
    str | None,
    typer.Option(
        metavar="LEVEL",
        help="off; basic: the GPU's clocks, throttling and memory; full: also its utilisation and "
        "energy, in over 2 s for each series or named size  [default: basic]",
    ),
]
Explain = Annotated[
    bool, typer.Option("--explain", help="Where the time goes, why, and what would change it")
]
CpuPrice = Annotated[
    str | None, typer.Option(metavar="PRICE", help="Of an hour of the CPU machine")
]
GpuPrice = Annotated[
    str | None, typer.Option(metavar="PRICE", help="Of an hour of the GPU machine")
]
