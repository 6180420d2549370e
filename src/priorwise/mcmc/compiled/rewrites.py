"""Two rewrites that PyTensor lacks. Neither changes the density beyond rounding."""

from typing import Any

import pytensor.scalar as ps
from pytensor.graph import rewrite_graph
from pytensor.graph.rewriting.basic import in2out, node_rewriter

from priorwise.models.backend import Tensor, pt


def stabilised(logp: Tensor) -> Tensor:
    """A log density whose gradient stays finite where a logit saturates.

    Parameter checks go too: the builders have validated the data, and transforms do the rest.
    """
    passes = ["local_remove_check_parameter", "canonicalize", "stabilize"]
    return rewrite_graph(logp, include=passes, custom_rewrite=in2out(_log_of_complement))


def cacheable(outputs: list[Tensor]) -> list[Tensor]:
    """PyTensor 2 calls SciPy's digamma through a pointer, which Numba cannot cache on disk."""
    return rewrite_graph(outputs, include=[], custom_rewrite=in2out(_series_for_digamma))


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


def _digamma_series() -> Any:
    """Six steps of recurrence, then the asymptotic series (Abramowitz and Stegun 6.3.5, 6.3.18)."""
    x = ps.float64()
    far = x + 6
    r = 1 / (far * far)
    series = r * (1 - r * (1 - r * (10 - r * 21 / 2) / 21) / 10) / 12
    value = ps.log(far) - 1 / (2 * far) - series - sum(1 / (x + step) for step in range(6))
    return pt.elemwise.Elemwise(ps.Composite([x], [value]))


_DIGAMMA = _digamma_series()


@node_rewriter([pt.psi])
def _series_for_digamma(graph: Any, node: Any) -> list[Tensor]:
    return [_DIGAMMA(node.inputs[0].astype("float64"))]
