"""Interruptions, damaged caches and other people's settings."""

import os
import signal
import subprocess
import sys

import pytest

from priorwise.core import interrupts

FIT = (
    "import priorwise as pw; print(pw.cross_check(pw.sample(pw.Proportion(7, 10), seed=1)).passed)"
)


def run(code, flags=""):
    environment = {**os.environ, "PYTENSOR_FLAGS": flags}
    return subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, env=environment
    )


@pytest.fixture
def ctrl_c():
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield lambda: signal.raise_signal(signal.SIGINT)
    assert signal.signal(signal.SIGINT, usual) is signal.default_int_handler


@pytest.mark.parametrize(("presses", "steps"), [(1, ["inner", "outer"]), (2, [])])
def test_one_ctrl_c_waits_for_the_block_and_two_do_not(ctrl_c, presses, steps):
    done = []

    def load():
        with interrupts.deferred():
            with interrupts.deferred():
                for _ in range(presses):
                    ctrl_c()
                done.append("inner")
            done.append("outer")

    with pytest.raises(KeyboardInterrupt):
        load()
    assert done == steps


def test_a_fit_works_after_ctrl_c_in_the_middle_of_an_import():
    code = f"""
import signal, sys
signal.signal(signal.SIGINT, signal.default_int_handler)
waiting = {{"pytensor.tensor.math", "numba.core.typing"}}

def interrupt(event, arguments):
    if event == "import" and arguments[0] in waiting:
        waiting.clear()
        signal.raise_signal(signal.SIGINT)

sys.addaudithook(interrupt)
try:
    {FIT}
except KeyboardInterrupt:
    print("stopped")
{FIT}
"""
    assert run(code).stdout.split() == ["stopped", "True"]


def test_a_damaged_file_of_compiled_code_is_named_with_its_cure(tmp_path):
    flags = f"base_compiledir={tmp_path}"
    assert run(FIT, flags).stdout == "True\n"
    for file in tmp_path.rglob("*.nbc"):
        os.truncate(file, 40)
    assert f"Delete the folder {tmp_path / 'numba'}" in run(FIT, flags).stderr.splitlines()[-1]


def test_a_folder_that_cannot_be_made_is_named_with_its_cure(tmp_path):
    (tmp_path / "file").touch()
    errors = run(FIT, f"base_compiledir={tmp_path / 'file' / 'cache'}").stderr
    assert "InputError: PyTensor cannot start" in errors


def test_neither_single_precision_nor_the_cache_changes_a_draw(trial_fit, tmp_path):
    code = """
import priorwise as pw, pytensor
data = pw.examples.orobanche()
trial = pw.Trial(data, successes="germinated", trials="sown", formula="genotype * extract")
fit = pw.sample(trial, seed=1)
fit.to_arviz(), pw.prior_predictive(trial), pw.ppc(fit)
print(repr(float(fit.estimate().draws.sum())), pytensor.config.floatX)
"""
    expected = repr(float(trial_fit.estimate().draws.sum()))
    # The first run compiles the model, and the second reads it from the cache.
    for precision in ("float32", "float64"):
        done = run(code, f"floatX={precision},base_compiledir={tmp_path}")
        assert done.stdout.split() == [expected, precision], done.stderr
