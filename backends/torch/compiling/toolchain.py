"""Check that Inductor has the tools that it needs, and configure it."""

import os
import re
import shutil
import sysconfig
from importlib import import_module
from pathlib import Path

import torch
from torch._dynamo import config as dynamo
from torch._dynamo import guards
from torch._inductor import codecache, config, cpp_builder, cpu_vec_isa
from torch._inductor.exc import InvalidCxxCompiler
from torch._inductor.runtime.runtime_utils import cache_dir
from torch.torch_version import TorchVersion
from torch.utils._triton import has_triton

from arraybench.adapter.base import Unavailable
from arraybench.modes import CPU

# The adapter replaces private parts of the compiler, and is tested from this release on.
_OLDEST = "2.11"
_MOST_SHAPES = 10_000


def check(device: str) -> dict[str, str]:
    """Return the version of the device's compiler, or raise `Unavailable`."""
    if TorchVersion(".".join(torch.__version__.split(".")[:2])) < _OLDEST:
        raise Unavailable(f"this backend needs PyTorch {_OLDEST} or later; upgrade PyTorch")
    folders = {sysconfig.get_path("include"), sysconfig.get_config_var("INCLUDEPY") or ""}
    if not any(Path(folder, "Python.h").exists() for folder in folders):
        raise Unavailable(
            "torch.compile needs Python's headers; install them, as with `apt install python3-dev`"
        )
    return _cpp_compiler() if device == CPU else _triton()


def configure() -> dict[str, str]:
    """Set the compiler's options, and return those that a result depends on."""
    dynamo.suppress_errors = False
    dynamo.recompile_limit = dynamo.accumulated_recompile_limit = _MOST_SHAPES
    # It is the dtype of a quotient of integers, which is float64 in NumPy.
    torch.set_default_dtype(torch.float64)
    settings = {"torch.compile": "fullgraph=True, dynamic=False", "default_dtype": "float64"}
    # For every shape, Dynamo would flush the processor's caches to log how long its guards take.
    guards.profile_guard_manager = lambda *_: 0.0
    # A graph for the GPU needs C++ too, if it computes with single numbers on the host.
    _skip_slow_probes()
    _keep_header_in_cache()
    settings["cpp.vec_isa_ok"] = str(config.cpp.vec_isa_ok)
    given = (name for name in os.environ if name.startswith("TORCHINDUCTOR_"))
    return settings | {name: os.environ[name] for name in given if not name.endswith("_DIR")}


def _cpp_compiler() -> dict[str, str]:
    try:
        compiler = cpp_builder.get_cpp_compiler()
    except InvalidCxxCompiler as error:
        raise Unavailable(
            "torch.compile found no C++ compiler; install one, as with `apt install g++`, "
            "or name one in CXX"
        ) from error
    about = cpp_builder.get_compiler_version_info(compiler)
    found = re.search(r"(gcc|clang) version [\d.]+", about)
    return {"c++": found[0].replace(" version", "") if found else Path(compiler).name}


def _triton() -> dict[str, str]:
    if not has_triton():
        raise Unavailable(
            "torch.compile needs Triton and a GPU of compute capability 7.0 or more; install "
            "PyTorch with its dependencies, which include Triton on Linux"
        )
    named = os.environ.get("CC")
    if not any(map(shutil.which, [named] if named else ["gcc", "clang"])):
        raise Unavailable(
            "Triton found no C compiler; install one, as with `apt install gcc`, or name one in CC"
        )
    return {"triton": import_module("triton").__version__}


def _skip_slow_probes() -> None:
    """Trust the processor's flags for its vector instructions, and load no trial library.

    Otherwise Inductor builds up to eight of them, and every worker starts a Python for each.
    """
    if config.cpp.vec_isa_ok is None:
        config.cpp.vec_isa_ok = True
    # Extensions such as AMX are still tried on the C++ compiler, which may be too old for them.
    cpu_vec_isa.VecISA._avx_py_load = ""


def _keep_header_in_cache() -> None:
    """Move the precompiled header, which would outlive the run and warm the next one."""
    folder = Path(cache_dir(), "headers")
    codecache._HEADER_DIR, codecache._HEADER_LOCK_DIR = str(folder), str(folder / "locks")
    # Inductor names the header with this program.
    if not shutil.which("openssl"):
        config.cpp_cache_precompile_headers = False
