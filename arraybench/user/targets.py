"""Read what `compare` is to measure, as in FILE.py:FUNCTION or package.module:FUNCTION."""

from dataclasses import dataclass
from importlib.util import decode_source
from pathlib import Path

from arraybench.errors import InputError

_EXAMPLE = "name a Python file or an installed module, as in mine.py:function or numpy.fft:rfft"


@dataclass(frozen=True)
class Target:
    """A file, a module, or with neither of them a function of the running program."""

    # The file or the module, in a form that reveals nothing of the machine.
    label: str
    path: str | None = None
    module: str | None = None
    # What was named in it, such as "step" or "model.step". Without it, all its kernels are meant.
    attribute: str | None = None
    # The name to report it under, if one was chosen.
    name: str | None = None


def read_target(text: str, root: Path) -> tuple[Target, dict[str, str]]:
    """Read a target, and the text of its file by path. Nothing is imported."""
    name, colon, attribute = text.strip().rpartition(":")
    name, attribute = name.strip().rstrip(":"), attribute.strip().removesuffix("()")
    attribute = attribute.replace("().", ".")
    if not colon or (attribute and not _is_dotted(attribute)):
        if name.endswith(".py"):
            raise InputError(
                f"{attribute!r} is no name of a function; write {name}:FUNCTION or "
                f"{name}:OBJECT.METHOD, once for each variant"
            )
        name, attribute = text.strip(), ""
    path = root / Path(name).expanduser()
    if not path.is_file() and not path.suffix and Path(f"{path}.py").is_file():
        path = Path(f"{path}.py")
    if path.suffix == ".ipynb":
        raise InputError(f"{name} is a notebook; call arraybench.compare(function) in a cell of it")
    is_a_module = _is_dotted(name) and not name.endswith(".py") and (colon or "." in name)
    if is_a_module and not path.is_file():
        return Target(name, module=name, attribute=attribute or None), {}
    try:
        source = decode_source(path.read_bytes())
    except OSError as error:
        raise InputError(f"cannot read {name}: {error.strerror}; {_EXAMPLE}") from error
    except (SyntaxError, UnicodeDecodeError) as error:
        raise InputError(f"{name} is not Python source in UTF-8; save it as UTF-8") from error
    path = path.resolve()
    label = path.relative_to(root).as_posix() if path.is_relative_to(root) else path.name
    return Target(label, str(path), attribute=attribute or None), {str(path): source}


def _is_dotted(text: str) -> bool:
    return all(part.isidentifier() for part in text.split("."))
