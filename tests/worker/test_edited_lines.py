"""A worker lists a translation's edits, and never blames a library for a translation."""

import getpass

from fakes import Mistranslates, Translates
from own import measure_own

from arraybench.adapter.base import Edit
from arraybench.results.model import Status


def smooth(x):
    y = x.copy()
    y[1:-1] = (  # a statement of three lines
        x[2:] + x[:-2]
    )
    return y


def careless(x):
    y = x.copy()
    y[1:-1] = x[2:] - x[:-2]
    return y


def test_an_edit_quotes_its_whole_statement_without_folders_or_names(tmp_path, monkeypatch):
    line = smooth.__code__.co_firstlineno + 2

    class Gossips(Translates):
        def edits(self, function, arguments):
            arguments[0][:] = 0
            return [Edit((__file__, line + 1), "ask\nkrystyna", "  if a:\n      krystyna()")] * 2

    monkeypatch.setattr(getpass, "getuser", lambda: "krystyna")
    (edit,) = measure_own(Gossips(), "fake", tmp_path, smooth, "n").edits
    assert (edit.file, edit.line, edit.cause) == ("test_edited_lines.py", line, "ask <user>")
    assert edit.code.splitlines()[1:] == ["    x[2:] + x[:-2]", ")"]
    assert edit.replacement == "if a:\n    <user>()"


def test_a_time_whose_edits_are_unknown_is_not_ranked(tmp_path):
    class Forgets(Translates):
        def edits(self, function, arguments):
            raise KeyError("lost")

    reply = measure_own(Forgets(), "fake", tmp_path, smooth, "n")
    assert (reply.status, "may have been translated" in reply.reason) == (Status.INACCURATE, True)


def test_a_wrong_translation_is_unsupported(tmp_path):
    reply = measure_own(Mistranslates(), "fake", tmp_path, smooth, "n", size=200)
    assert (reply.status, reply.is_wrong, round(reply.error)) == (Status.UNSUPPORTED, True, 1)
    assert "did not keep the meaning (off by 100 %" in reply.reason
    assert '@mine.on("fake")' in reply.reason


def test_a_result_stays_wrong_where_no_translation_is_to_blame(tmp_path):
    def doubled(x):
        return 2 * x

    untranslated = measure_own(Mistranslates(), "fake", tmp_path, doubled, "n", size=200)
    variant = measure_own(Translates(), "fake", tmp_path, careless, "n", first=smooth)
    assert (untranslated.status, variant.status) == (Status.WRONG, Status.WRONG)


def test_a_refusal_without_translation_names_the_flag(tmp_path):
    backend = Translates()
    backend.translates = False
    reply = measure_own(backend, "fake", tmp_path, smooth, "n")
    assert (reply.status, "dropping --no-translate" in reply.reason) == (Status.UNSUPPORTED, True)
    assert reply.blocker.code.startswith("y[1:-1] = (")
