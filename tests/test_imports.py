import subprocess
import sys

EXACT_PATH = """
import priorwise as pw
lots = pw.exact(pw.Proportion([7, 90], [10, 100], prior=pw.Beta.from_interval(0.5, 0.99)))
repr(lots), lots.summary(interval="hdi"), lots.evidence, lots.confidence_interval()
lots.pairs().summary(interval="hdi"), lots.best(), lots.predict(trials=10).summary()
pw.coverage(10), pw.prior_sensitivity(pw.Proportion(7, 10))
pw.seeds_to_test(margin=0.1), pw.seeds_to_sow(lots, plants=10)
"""


def printed(code):
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


def test_the_exact_path_loads_no_heavy_library():
    loaded = set(printed(EXACT_PATH + "import sys; print(*sys.modules)"))
    assert "priorwise.conjugate.exact" in loaded
    assert not loaded & {"pymc", "pytensor", "pgmpy", "xarray", "matplotlib", "scipy.stats"}


def test_no_one_elses_settings_change():
    # The libraries come first, since some add warning filters of their own.
    before = """
import logging, os, warnings
import matplotlib.pyplot as plt, numpy as np, pandas as pd, scipy.optimize, scipy.special

def settings():
    return {
        "warnings": list(warnings.filters),
        "logging": (logging.root.level, list(logging.root.handlers), logging.root.manager.disable),
        "environment": dict(os.environ),
        "matplotlib": repr(plt.rcParams),
        "numpy": (np.geterr(), np.get_printoptions(), repr(np.random.get_state())),
        "pandas": [pd.get_option(f"display.{name}") for name in DISPLAY],
        "scipy": scipy.special.geterr(),
    }

DISPLAY = ["float_format", "max_columns", "max_rows", "precision", "width"]
plt.switch_backend("agg")
before = settings()
"""
    after = "print('changed:', *(name for name, now in settings().items() if now != before[name]))"
    assert printed(before + EXACT_PATH + "pw.plot(lots)\n" + after) == ["changed:"]
