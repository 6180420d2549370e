"""Are the posteriors right, and do the defaults keep their word? See docs/calibration.md.

python benchmarks/calibration.py [PART ...] [--only TEXT] [--sets N] [--seed N] [--processes N]
"""

import argparse
import multiprocessing
import warnings
import zlib
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import calibration_checks
import calibration_designs
import calibration_ranks
import numpy as np
import pandas as pd

import priorwise as pw


def designs(name, repeat):
    return calibration_designs.lines(name, pd.concat(repeat(calibration_designs.one_set, 1)))


def ranks(name, repeat):
    found = pd.DataFrame(repeat(calibration_ranks.one_set, 1.5))
    p = calibration_ranks.uniformity(found)
    uniform = p.min() > calibration_ranks.ALPHA
    verdict = f"{'uniform' if uniform else 'not uniform'}, p = {p.min():.2g} ({p.idxmin()})"
    line = f"{name}: {len(found)} sets, {len(p)} quantities, {verdict}"
    yield line, uniform != (name == "wrong_likelihood")


def checks(name, repeat):
    _, goal, share = calibration_checks.CASES[name]
    right = repeat(_one_check, share)
    yield f"{name}: right in {sum(right)} of {len(right)} sets", np.mean(right) >= goal


PARTS = {
    "designs": (designs, calibration_designs.DESIGNS),
    "ranks": (ranks, calibration_ranks.CASES),
    "checks": (checks, calibration_checks.CASES),
}


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}")
    parser.add_argument(
        "--only", nargs="+", default=[""], help="cases whose name holds any of these"
    )
    parser.add_argument("--sets", type=int, default=200, help="simulated data sets for each design")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--processes", type=int, default=1)
    options = parser.parse_args(arguments)
    if not set(options.parts) <= set(PARTS):
        parser.error(f"the parts are {', '.join(PARTS)}")
    if options.sets < 2:
        parser.error("--sets must be at least 2")

    with ProcessPoolExecutor(options.processes, multiprocessing.get_context("spawn")) as pool:

        def repeat(name, one_set, share):
            # A case's figures do not depend on which others are run.
            count, key = max(2, round(share * options.sets)), zlib.crc32(name.encode())
            seeds = [(options.seed, key, number) for number in range(count)]
            each = pool.map if options.processes > 1 else map
            return list(each(partial(_quietly, one_set, name), seeds))

        for part in options.parts or PARTS:
            lines, cases = PARTS[part]
            for name in (name for name in cases if any(text in name for text in options.only)):
                for line, met in lines(name, partial(repeat, name)):
                    print(f"{'ok   ' if met else 'SHORT'} {line}", flush=True)


def _one_check(name, seed):
    return calibration_checks.CASES[name][0](np.random.default_rng(seed))


def _quietly(one_set, name, seed):
    with warnings.catch_warnings(action="ignore", category=pw.ReliabilityWarning):
        return one_set(name, seed)


if __name__ == "__main__":
    main()
