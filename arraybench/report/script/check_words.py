"""Say what the second run of a script, with the recommended functions swapped in, has shown."""

from arraybench.analysis.advice import Advice
from arraybench.report.script.words import backend_name, counted, listed
from arraybench.results.script import Check, Ending, ScriptProfile


def ending_clause(run: ScriptProfile | Check) -> str:
    """Say how a run that did not finish ended, as in "exited with code 3"."""
    return run.cause or ("failed" if run.ending is Ending.FAILED else "was interrupted")


def check_sentences(advice: Advice) -> list[str]:
    """Say whether the check finished and agreed with NumPy, and then give each problem."""
    if (check := advice.check) is None:
        return []
    if not check.functions and not advice.chosen:
        return ["There was nothing to check, since the advice is to change nothing."]
    problems = [
        f"{each.name} on {backend_name(each.backend, advice)} went back to NumPy: "
        f"{each.problem.rstrip('.')}."
        for each in check.functions
        if each.problem
    ]
    if check.ending is not Ending.FINISHED:
        ending = f"In the check the script {ending_clause(check)}, so there is no measured time."
        problems.insert(0, ending)
    return [*problems, *filter(None, [_agreement(check)])]


def _agreement(check: Check) -> str:
    sound = [each for each in check.functions if not each.problem]
    if not (compared := sum(each.compared for each in sound)):
        return "No call was compared with NumPy." * bool(sound)
    subject = "Results" if len(sound) == len(check.functions) else "The other results"
    text = f"{subject} agreed with NumPy in {counted(compared, 'compared call')}"
    if drawing := listed(each.name for each in sound if each.draws and each.compared):
        text += f" (only in shape for {drawing}, because of random draws)"
    if unseen := listed(each.name for each in sound if not each.compared):
        text += f"; no call of {unseen} was compared"
    return f"{text}."
