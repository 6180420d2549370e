"""log Γ and its derivative from one pass, which is most of the work in a beta-binomial's gradient.

The C library's logarithm takes one number at a time. With none of its calls in the loop, Numba
works on several numbers at once, and is about ten times as fast.
"""

from typing import Any

import numpy as np
from pytensor.graph import Apply, Op
from pytensor.link.numba.dispatch.basic import numba_njit, register_funcify_default_op_cache_key
from scipy import special

from priorwise.core.arrays import Floats
from priorwise.models.backend import Tensor, pt

# Raise this when the code below changes, since compiled copies of it are kept on disk.
_VERSION = 1
_LOG_2, _LOG_ROOT_2_PI = np.log(2), np.log(2 * np.pi) / 2
_BITS_OF_ROOT_HALF = int(np.float64(np.sqrt(0.5)).view(np.int64))


class LogGamma(Op):
    """From a vector of positive numbers, their log Γ and their digamma."""

    __props__ = ()

    def make_node(self, x: Tensor) -> Apply:
        return Apply(self, [x], [x.type(), x.type()])

    def perform(self, node: Apply, inputs: Any, outputs: Any) -> None:
        outputs[0][0], outputs[1][0] = special.gammaln(inputs[0]), special.digamma(inputs[0])

    def infer_shape(self, node: Apply, shapes: Any) -> list[Any]:
        return 2 * list(shapes)

    def pullback(self, inputs: Any, outputs: Any, gradients: Any) -> list[Tensor]:
        return [gradients[0] * outputs[1]]


def log_gamma(x: Tensor) -> Tensor:
    """As `pt.gammaln`, for a tensor of any shape."""
    value = LogGamma()(x.astype("float64").ravel())[0]
    return value if x.ndim == 1 else pt.specify_shape(value.reshape(x.shape), x.type.shape)


@register_funcify_default_op_cache_key(LogGamma)
def _compiled(op: LogGamma, **_: Any) -> tuple[Any, int]:
    return _log_gamma, _VERSION


@numba_njit(fastmath=False, error_model="numpy", inline="always")
def _log(x: float) -> float:
    """x is a power of 2 times m, near 1, and log m is 2 artanh((m - 1) / (m + 1))."""
    bits = np.float64(x).view(np.int64)
    power = (bits - _BITS_OF_ROOT_HALF) >> 52
    m = np.int64(bits - (power << 52)).view(np.float64)
    s = (m - 1) / (m + 1)
    z = s * s
    later = 1 / 11 + z * (1 / 13 + z * (1 / 15 + z * (1 / 17 + z / 19)))
    series = 1 + z * (1 / 3 + z * (1 / 5 + z * (1 / 7 + z * (1 / 9 + z * later))))
    return np.int32(power) * _LOG_2 + 2 * s * series


@numba_njit(fastmath=False, error_model="numpy")
def _log_gamma(given: Floats) -> tuple[Floats, Floats]:
    """Eight steps of recurrence, then Stirling's series (Abramowitz and Stegun 6.1.41, 6.3.18)."""
    xs = np.ascontiguousarray(given)
    values, slopes = np.empty(len(xs)), np.empty(len(xs))
    for at in range(len(xs)):
        x = xs[at]
        # The steps x (x + 1) ... (x + 7), taken in pairs from each end, and their derivative.
        pair = x * (x + 7)
        outer, inner = pair * (pair + 6), (pair + 10) * (pair + 12)
        steps = outer * inner
        rise = (2 * x + 7) * ((2 * pair + 6) * inner + outer * (2 * pair + 22))
        far = x + 8
        log_far, r = _log(far), 1 / far
        q = r * r
        tail = 1 / 12 - q * (1 / 360 - q * (1 / 1260 - q * (1 / 1680 - q / 1188)))
        value = (far - 0.5) * log_far - far + _LOG_ROOT_2_PI + r * tail - _log(steps)
        tail = 1 / 12 - q * (1 / 120 - q * (1 / 252 - q * (1 / 240 - q / 132)))
        slopes[at] = log_far - r / 2 - q * tail - rise / steps
        # NUTS takes NaN for a divergence, which is right for a shape that is 0 or astronomical.
        values[at] = value if 1e-300 < x < 1e36 else np.nan
    return values, slopes
