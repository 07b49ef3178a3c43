"""Every change to asv is listed, checked and undone in one place."""

import re
from pkgutil import resolve_name

import pytest
from asv import util
from asv.results import Results
from sites import ROOT

from arraybench.asv import patches

SOURCES = "".join(
    path.read_text() for path in (ROOT / "arraybench/asv").rglob("*.py") if path.stem != "patches"
)


def owner_and_attribute(name):
    path, _, attribute = name.rpartition(".")
    return resolve_name(f"asv.{path}"), attribute


@pytest.mark.parametrize("name", patches.TARGETS)
def test_a_target_that_asv_has_changed_is_named(name, monkeypatch):
    patches.check()
    monkeypatch.setattr(*owner_and_attribute(name), lambda something_else: None, raising=False)
    with pytest.raises(util.UserError, match=f"has changed {name}; run `pip install"):
        patches.check()


def test_a_missing_target_or_private_attribute_is_named(monkeypatch):
    with monkeypatch.context() as patch:
        patch.delattr("asv.commands.compare._is_result_better")
        with pytest.raises(util.UserError, match="_is_result_better"):
            patches.check()
    monkeypatch.setattr(Results, "__init__", lambda self: None)
    with pytest.raises(util.UserError, match=r"has changed results\.Results;"):
        patches.check()


def test_the_tables_hold_exactly_what_the_plugin_uses():
    assert {name for name in patches.TARGETS if f'"{name}"' in SOURCES} == set(patches.TARGETS)
    private = set(re.findall(r"\b(?:results|benchmarks|env|util)\.(_[a-z_]+)", SOURCES))
    assert set() < private <= set(" ".join(patches.ATTRIBUTES.values()).split())
    assert not re.search(r"setattr|unittest", SOURCES)
    with pytest.raises(KeyError, match=r"add util\.which to TARGETS"):
        patches.apply({"util.which": print})


def test_a_replacement_gets_asvs_own_function_and_is_undone():
    stock, before = Results.load, vars(Results)["load"]
    with patches.apply({"results.Results.load": lambda *arguments: arguments}):
        assert Results.load("a file") == (stock, "a file")
    assert vars(Results)["load"] is before
