"""Rewrites that PyTensor lacks. None changes the density beyond rounding."""

import math
from typing import Any

from pytensor.graph import rewrite_graph
from pytensor.graph.rewriting.basic import in2out, node_rewriter
from pytensor.graph.traversal import ancestors
from pytensor.tensor.subtensor import AdvancedSubtensor

from priorwise.mcmc.compiled.log_gamma import log_gamma
from priorwise.models.backend import Tensor, pt


def stabilised(logp: Tensor) -> Tensor:
    """A log density whose gradient stays finite where a logit saturates.

    Parameter checks go too: the builders have validated the data, and transforms do the rest.
    """
    passes = ["local_remove_check_parameter", "canonicalize", "stabilize"]
    return rewrite_graph(logp, include=passes, custom_rewrite=in2out(_log_of_complement))


@node_rewriter([pt.log1p])
def _log_of_complement(graph: Any, node: Any) -> list[Tensor] | None:
    """log1p(-1 * sigmoid(x)) is -softplus(x), which does not round to log(0)."""
    product = node.inputs[0].owner
    if not product or product.op != pt.mul or len(product.inputs) != 2:
        return None
    sign, share = product.inputs
    if getattr(sign, "unique_value", None) == -1 and share.owner and share.owner.op == pt.sigmoid:
        return [-pt.softplus(share.owner.inputs[0])]
    return None


def quickened(logp: Tensor, variables: list[Tensor]) -> Tensor:
    """With our `log_gamma`, and without the tests that the data are possible, as they all are."""

    def varies(tensor: Tensor) -> bool:
        return not set(ancestors([tensor])).isdisjoint(variables)

    @node_rewriter([pt.gammaln])
    def fused(graph: Any, node: Any) -> list[Tensor] | None:
        return [_log_gamma_before_repeating(node.inputs[0])] if varies(node.inputs[0]) else None

    @node_rewriter([pt.switch])
    def possible(graph: Any, node: Any) -> list[Tensor] | None:
        test, if_so, otherwise = node.inputs
        rules_out = getattr(if_so, "unique_value", None) == -math.inf and not varies(test)
        return [otherwise] if rules_out and otherwise.type == node.outputs[0].type else None

    return rewrite_graph(logp, include=[], custom_rewrite=in2out(fused, possible))


def _log_gamma_before_repeating(x: Tensor) -> Tensor:
    """log Γ(a[i] + b[i]) as log Γ(a + b)[i], since `i` repeats each value for its replicates."""
    terms = x.owner.inputs if x.owner and x.owner.op == pt.add else [x]
    takes = [term.owner for term in terms]
    if all(
        take and isinstance(take.op, AdvancedSubtensor) and len(take.inputs) == 2 for take in takes
    ):
        values, (positions, *others) = zip(*(take.inputs for take in takes), strict=True)
        if positions.dtype != "bool" and all(other is positions for other in others):
            return log_gamma(sum(values[1:], values[0]))[positions]
    return log_gamma(x)


def quicker_to_compile(outputs: list[Tensor]) -> list[Tensor]:
    """With a product in place of each sum along rows, which takes Numba seconds to compile."""

    @node_rewriter([pt.math.Sum])
    def product(graph: Any, node: Any) -> list[Tensor] | None:
        (x,) = node.inputs
        is_along_rows = x.ndim == 2 and node.op.axis == (1,) and x.dtype == "float64"
        return [x @ pt.ones(x.shape[1])] if is_along_rows else None

    return list(rewrite_graph(outputs, include=[], custom_rewrite=in2out(product)))
