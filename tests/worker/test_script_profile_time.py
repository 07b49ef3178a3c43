"""Where a script's time is said to go."""

import pytest
from user_scripts import functions_of, profile_of, reasons_of, seconds_in

from arraybench.analysis.candidates import transfers_of
from arraybench.results.script import Activity


def test_sleep_threads_and_processes_are_reported_as_such(tmp_path):
    text = """
        import subprocess, sys, time
        from concurrent.futures import ThreadPoolExecutor
        def in_a_thread(x):
            end = time.thread_time() + 0.15
            while time.thread_time() < end: work(x)
        time.sleep(0.3)
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(in_a_thread, [X, X]))
        subprocess.run([sys.executable, "-c", "import time; time.sleep(0.3)"])
    """
    observed = profile_of(tmp_path, text)
    for activity in (Activity.IO, Activity.THREADS, Activity.PROCESSES):
        assert seconds_in(observed, activity) > 0.05, activity
    assert observed.profile.thread_seconds > 0.05
    assert not observed.profile.functions


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_pool_of_processes_gives_its_results(tmp_path, capfd, method):
    text = f"""
        import multiprocessing, time
        def task(i):
            time.sleep(0.2)
            return 2 * i
        if __name__ == "__main__":
            with multiprocessing.get_context("{method}").Pool(2) as pool:
                print(pool.map(task, [1, 2]))
    """
    observed = profile_of(tmp_path, text)
    assert capfd.readouterr() == ("[2, 4]\n", "")
    assert seconds_in(observed, Activity.PROCESSES) > 0.05


def test_a_tiny_function_loses_its_timer_and_leaves_its_caller_to_be_measured(tmp_path):
    text = """
        def tiny(a): return a + 1
        def loop(n):
            total = 0
            for _ in range(n): total = tiny(total)
            return total
        assert loop(1_000_000) == 1_000_000
    """
    functions = functions_of(profile_of(tmp_path, text))
    assert functions["tiny"].calls < 1_000_000
    assert functions["loop"].reason is None


def test_scipy_has_its_own_time_and_its_callbacks_have_theirs(tmp_path):
    pytest.importorskip("scipy")
    text = """
        from scipy import integrate, ndimage
        def rate(t, y): return -work(y)
        integrate.solve_ivp(rate, (0, 1), X)
        ndimage.median_filter(np.random.default_rng(0).random((300, 300)), 9)
    """
    observed = profile_of(tmp_path, text)
    assert seconds_in(observed, Activity.PACKAGE, "scipy") > 0.02
    assert reasons_of(observed)["rate"] is None
    assert "t" in functions_of(observed)["rate"].varying


@pytest.mark.slow
def test_a_scripts_own_compilers_get_its_code_as_it_was_written(tmp_path, capfd):
    text = """
        import jax, numba
        @numba.njit
        def inner(x): return 2 * x
        @numba.njit(cache=True)
        def compiled(x):
            def local(a): return a + 1
            return local(inner(x))
        @numba.vectorize
        def each(a): return a + 1
        @numba.experimental.jitclass([("a", numba.int64)])
        class Box:
            def __init__(self): self.a = 7
        @jax.jit
        def traced(x): return work(X)[0] + x * 2
        def caller(x): return compiled(work(x))
        caller(X)
        print(compiled(1), each(1), Box().a, traced(1.0))
    """
    observed = profile_of(tmp_path, text)
    assert capfd.readouterr().out == "3 2 7 2.0\n"
    assert reasons_of(observed).get("traced", "absent") is not None


@pytest.mark.parametrize(("between", "least", "most"), [("pass", 0, 0.2), ("u[1] += 1", 0.8, 1)])
def test_an_array_is_uploaded_again_if_the_host_changes_one_value(tmp_path, between, least, most):
    observed = profile_of(
        tmp_path,
        f"""
        def step(u):
            return work(X)[0] + 0.5 * u + 1
        u = np.zeros(100_000)
        for _ in range(30):
            {between}
            u = step(u)
        """,
    )
    functions_of(observed)["step"].sizes = [1]
    (transfers,) = transfers_of(observed.profile, observed.calls)
    assert least <= transfers.uploaded["step"] <= most
