"""Are the posteriors right, and do the defaults keep their word? See docs/calibration.md.

python benchmarks/calibration.py [PART ...] [--sets N] [--seed N]
"""

import argparse
import warnings
import zlib

import calibration_defaults as defaults
import calibration_ranks as sbc
import numpy as np

import priorwise as pw

MIN_COVERAGE = 0.92
# The share of fits that each event must stay within.
MOST = {"diagnose failed": 0.02, "ppc alarm": 0.05, "cross_check alarm": 0.01}
CASES = (sbc.proportion, sbc.plain_trial, sbc.wrong_likelihood, sbc.grouped_trial, sbc.time_course)


def rank_lines(sets, rng):
    for case in CASES:
        p = sbc.uniformity(sbc.ranks(case, sets, rng))
        uniform = p.min() > sbc.ALPHA
        verdict = "uniform" if uniform else "not uniform"
        line = f"{sets} sets, {len(p)} quantities, {verdict}, p = {p.min():.2g} ({p.idxmin()})"
        yield f"{case.__name__}: {line}", uniform != (case is sbc.wrong_likelihood)


def rate_lines(study):
    def lines(sets, rng):
        for label, events in study(sets, rng):
            rates, errors = events.mean(), events.astype(float).sem()
            cells = [f"{name} {rates[name]:.1%} ± {errors[name]:.1%}" for name in events]
            met = all(
                rate <= MOST[name] if name in MOST else rate >= MIN_COVERAGE
                for name, rate in rates.items()
            )
            yield f"{label}: {len(events)} sets, {', '.join(cells)}", met

    return lines


# Each part, with its usual number of data sets for a design.
PARTS = {
    "grid": (rate_lines(defaults.grid), 4000),
    "dishes": (rate_lines(defaults.dishes), 80),
    "ranks": (rank_lines, 300),
    "courses": (rate_lines(defaults.courses), 100),
    "treatments": (rate_lines(defaults.treatments), 80),
    "cross_checks": (rate_lines(defaults.closed_forms), 200),
    "integrals": (rate_lines(defaults.integrals), 40),
}


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}")
    parser.add_argument("--sets", type=int, help="simulated data sets for each design")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args(arguments)
    if not set(options.parts) <= set(PARTS):
        parser.error(f"the parts are {', '.join(PARTS)}")
    if options.sets is not None and options.sets < 2:
        parser.error("--sets must be at least 2")
    for name in options.parts or PARTS:
        lines, sets = PARTS[name]
        # A part's figures do not depend on which others are run.
        rng = np.random.default_rng([options.seed, zlib.crc32(name.encode())])
        print(name, flush=True)
        with warnings.catch_warnings(action="ignore", category=pw.ReliabilityWarning):
            for line, met in lines(options.sets or sets, rng):
                print(f"  {'ok   ' if met else 'SHORT'} {line}", flush=True)


if __name__ == "__main__":
    main()
