import pytest

import priorwise as pw


@pytest.mark.parametrize("some", [False, True])
def test_agrees_with_enumeration(random_network, some):
    for seed in range(80):
        world = random_network(seed, zeros=0.5)
        given, likelihoods = world.findings()
        names = world.names[:2] if some else world.names
        nodes = names if some else None
        if not (joint := world.margin(world.joint(likelihoods), names)).any():
            with pytest.raises(pw.ImpossibleEvidence):
                pw.most_probable_explanation(world.net, given, nodes=nodes)
            continue
        found = pw.most_probable_explanation(world.net, given, nodes=nodes)
        chosen = tuple(int(found.states[name][1]) for name in names)
        assert joint[chosen] == pytest.approx(joint.max())
        assert found.probability == pytest.approx(joint.max() / joint.sum())
