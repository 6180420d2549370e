import numpy as np
import pandas as pd
import pytest
from arviz_stats.base import array_stats

import priorwise as pw
from priorwise.networks.posterior.pymc_model import variable_name


@pytest.mark.slow
def test_nuts_agrees_on_the_species_network_with_and_without_gaps(species):
    import pymc as pm

    # Two unconnected copies have independent posteriors, and cost one compilation.
    twins = [
        table.replace(name=f"{name}2", parents=[f"{p}2" for p in table.parents], title="")
        for name, table in species.tables.items()
    ]
    gappy = pw.simulate(species, 100, gaps=0.3, seed=2).add_suffix("2")
    cases = pd.concat([pw.simulate(species, 100, seed=1), gappy], axis=1)
    learnt = pw.learn(pw.Network([*species.tables.values(), *twins]), cases, experience=30)
    sampled = pm.sample(
        model=learnt.to_pymc(),
        nuts_sampler="nutpie",
        chains=4,
        tune=500,
        random_seed=1,
        progressbar=False,
    )
    for copy in ("", "2"):
        for target, given in [("C", {}), ("D", {"C": "c0"}), ("G", {"D": "d1", "B": "b1"})]:
            question = {"target": target + copy, "given": {n + copy: s for n, s in given.items()}}
            both = [
                learnt.estimate(**question, **how) for how in ({"seed": 1}, {"posterior": sampled})
            ]
            for method, column in [("mean", np.mean), ("sd", np.std)]:
                first, second = (np.moveaxis(each.draws, -1, 0) for each in both)
                error = np.hypot(*(array_stats.mcse(d, method=method) for d in (first, second)))
                assert (abs(column(first, (1, 2)) - column(second, (1, 2))) < 4 * error).all()


@pytest.mark.parametrize("seed", [1, 2, 3, 5])
def test_the_likelihood_matches_enumeration(random_network, seed):
    import pytensor

    made = random_network(seed)
    cases = pw.simulate(made.net, 25, gaps=0.4, seed=seed)
    weights = made.rng.random(25) + 0.1
    model = pw.learn(made.net, cases, experience=20, weights=weights).to_pymc()
    outputs = [sum(model.potentials), *(model[variable_name(name)] for name in made.names)]
    outputs = model.replace_rvs_by_values(outputs)
    mode = pytensor.compile.Mode(linker="py", optimizer=None)
    function = pytensor.function(model.value_vars, outputs, mode=mode)
    shapes = [variable.type.shape for variable in model.free_RVs]
    found, *tables = function(*(made.rng.normal(size=(rows, n - 1)) for rows, n in shapes))
    tables, expected = dict(zip(made.names, tables, strict=True)), 0
    for weight, (_, case) in zip(weights, cases.iterrows(), strict=True):
        seen = {n: 1.0 * (cases[n].cat.categories == state) for n, state in case.dropna().items()}
        expected += weight * np.log(made.joint(seen, tables).sum())
    assert found == pytest.approx(expected, rel=1e-10)
    for name, table in tables.items():
        assert ((table == 0) == (made.net.tables[name].probabilities == 0)).all()


def test_any_name_will_do():
    net = pw.Network([pw.Table("a/b", ["<5", 7], [0.5, 0.5], experience=2)])
    assert "P(a%2Fb)" in net.to_pymc().named_vars


def test_what_cannot_be_expressed_is_refused(species):
    with pytest.raises(pw.InputError, match="uncertainty of D, S, B, G, C is unknown"):
        species.to_pymc()
    chain = pw.Network(pw.Table(f"N{n}", [0, 1], parents=[f"N{n - 1}"][:n]) for n in range(30))
    with pytest.raises(pw.InputError, match="536,870,912 ways"):
        pw.learn(chain, {"N29": [1]}).to_pymc()


@pytest.mark.slow
def test_nuts_on_the_default_prior_is_close_to_our_draws(species):
    import pymc as pm

    learnt = pw.learn(species, pw.simulate(species, 150, seed=1), experience=0)
    settings = {"nuts_sampler": "nutpie", "chains": 4, "target_accept": 0.95, "progressbar": False}
    sampled = pm.sample(model=learnt.to_pymc(), random_seed=1, **settings)
    for target, given in [("C", {}), ("D", {"C": "c0"}), ("G", {"D": "d1", "B": "b1"})]:
        ours, theirs = (
            learnt.estimate(target, given, **how).summary()
            for how in ({"seed": 1}, {"posterior": sampled})
        )
        assert (abs(ours["mean"] - theirs["mean"]) < theirs["sd"] / 4).all()
        np.testing.assert_allclose(ours["sd"], theirs["sd"], rtol=0.15)
