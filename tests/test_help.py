"""What `help` shows names every option."""

import inspect
import pydoc
import re

import priorwise as pw
from priorwise.conjugate.exact import Exact
from priorwise.networks.posterior.estimate import estimate
from priorwise.plots.dispatch import draw
from priorwise.reports.content import content


def options(function):
    parameters = inspect.signature(function).parameters.values()
    return [p.name for p in parameters if p.default is not p.empty or p.kind is p.KEYWORD_ONLY]


def unnamed(names, text):
    return [name for name in names if not re.search(rf"`{name}\b|\b{name}=", text)]


def public_calls():
    owners = {name: getattr(pw, name) for name in pw.__all__} | {"Exact": Exact}
    for name, found in owners.items():
        if inspect.isclass(found) and not issubclass(found, Exception):
            if name not in ("Estimate", "Exact", "Check", "Fit", "Scores"):
                yield name, found
            for method, member in inspect.getmembers(found, inspect.isroutine):
                is_for_users = not hasattr(found, "sampler_graph") or method == "from_table"
                if callable(member) and not method.startswith("_") and is_for_users:
                    yield f"{name}.{method}", member
        elif inspect.isfunction(found):
            yield name, found


def test_the_packages_help_starts_with_an_example():
    assert ">>> import priorwise as pw" in "\n".join(pydoc.getdoc(pw).splitlines()[:4])


def test_each_calls_help_names_its_options():
    missing = {}
    for name, call in public_calls():
        text = inspect.getdoc(call) or ""
        if names := unnamed(options(call), text) or not text:
            missing[name] = names
    assert missing == {}


def test_a_call_that_passes_options_on_names_them_too():
    passed_on = {pw.plot: draw.registry.values(), pw.report: content.registry.values()}
    passed_on[pw.Network.estimate] = [estimate]
    for verb, kinds in ((pw.ppc, [pw.Fit]), (pw.cross_check, [pw.Fit, pw.Network])):
        passed_on[verb] = [verb.dispatch(kind) for kind in kinds]
    for call, functions in passed_on.items():
        names = [name for function in functions for name in options(function)]
        assert names
        assert unnamed(names, call.__doc__) == []


def test_every_signature_can_be_inspected():
    """It evaluates annotations, so it fails on a name that only type checkers import."""
    models = (pw.Proportion, pw.Trial, pw.TimeCourse, pw.Threshold)
    for call in (pw.Fit, pw.Fit.to_arviz, *(model.to_pymc for model in models)):
        assert inspect.signature(call).parameters
