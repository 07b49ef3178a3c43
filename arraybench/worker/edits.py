"""Ask an adapter which lines it translated, and say when a wrong result may be due to them."""

from arraybench.adapter.base import Backend, Function
from arraybench.privacy import one_line
from arraybench.protocol import Failure
from arraybench.results.model import Status
from arraybench.results.quoted_lines import EditedLine
from arraybench.worker.calls import Operands
from arraybench.worker.source_lines import publishable, quote


def can_translate(backend: Backend) -> bool:
    """Tell whether an adapter ever lists edits."""
    return type(backend).edits is not Backend.edits


def edited_lines(backend: Backend, function: Function, operands: Operands) -> list[EditedLine]:
    """List the lines that were translated for a call, which is made on a copy of the inputs."""
    if not can_translate(backend):  # so the inputs need not be copied
        return []
    arguments = Operands(backend, operands.host, True, operands.convention).resident()
    return sorted(
        {
            EditedLine(*quote(edit.place), one_line(edit.cause), publishable(edit.replacement))
            for edit in backend.edits(function, arguments)
        }
    )


def as_mistranslated(wrong: Failure, edits: list[EditedLine], port_advice: str) -> Failure:
    """Turn a wrong result into a refusal, since the library may not be at fault."""
    lines = list(dict.fromkeys(str(edit.line) for edit in edits))
    where = f"line{'s' * (len(lines) > 1)} {', '.join(lines[:6])}" + " and more" * (len(lines) > 6)
    reason = f"the translation of {where} did not keep the meaning ({wrong.reason}); {port_advice}"
    return Failure(Status.UNSUPPORTED, one_line(reason), wrong.error, wrong.size, is_wrong=True)
