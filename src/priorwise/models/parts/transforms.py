"""Scales on which a sampler sees a variable. None changes the variable's prior or its name."""

import numpy as np

from priorwise.core.arrays import Floats
from priorwise.models.backend import Tensor, pm, pt


class Reflected(pm.distributions.transforms.Transform):
    """An SD, reflected at zero.

    On the usual log scale, an SD that may be near zero has a long tail in which chains linger.
    """

    name = "reflected"
    ndim_supp = 0

    def forward(self, value: Tensor, *inputs: Tensor) -> Tensor:
        return value

    def backward(self, value: Tensor, *inputs: Tensor) -> Tensor:
        return pt.abs(value)

    def log_jac_det(self, value: Tensor, *inputs: Tensor) -> Tensor:
        return pt.zeros_like(value)


class ReflectedRoot(pm.distributions.transforms.Transform):
    """A half-t SD, reflected at zero, and on the square-root scale in its heavy tail."""

    name = "reflectedroot"
    ndim_supp = 0

    def forward(self, value: Tensor, *inputs: Tensor) -> Tensor:
        return pt.sqrt(2 * (pt.sqrt(1 + (value / inputs[-1]) ** 2) - 1))

    def backward(self, value: Tensor, *inputs: Tensor) -> Tensor:
        return inputs[-1] * pt.abs(value) * pt.sqrt(1 + value**2 / 4)

    def log_jac_det(self, value: Tensor, *inputs: Tensor) -> Tensor:
        return pt.log(inputs[-1] * (1 + value**2 / 2) / pt.sqrt(1 + value**2 / 4))


class NonCentred(pm.distributions.transforms.Transform):
    """Normal effects in units of their SD, which removes the funnel where that SD is small."""

    name = "noncentred"
    ndim_supp = 0

    def forward(self, value: Tensor, *inputs: Tensor) -> Tensor:
        *_, mean, sd = inputs
        return (value - mean) / sd

    def backward(self, value: Tensor, *inputs: Tensor) -> Tensor:
        *_, mean, sd = inputs
        return mean + sd * value

    def log_jac_det(self, value: Tensor, *inputs: Tensor) -> Tensor:
        return pt.zeros_like(value) + pt.log(inputs[-1])


class Whitened(pm.distributions.transforms.Transform):
    """Coefficients on uncorrelated axes, so that a covariate's origin and units do not matter."""

    name = "whitened"
    ndim_supp = 1

    def __init__(self, to_coefficients: Floats) -> None:
        self.to_coefficients = to_coefficients

    def forward(self, value: Tensor, *inputs: Tensor) -> Tensor:
        *_, mean, _ = inputs
        return (value - mean) @ np.linalg.inv(self.to_coefficients).T

    def backward(self, value: Tensor, *inputs: Tensor) -> Tensor:
        *_, mean, _ = inputs
        return mean + value @ self.to_coefficients.T

    def log_jac_det(self, value: Tensor, *inputs: Tensor) -> Tensor:
        return pt.zeros_like(value[..., 0]) + np.linalg.slogdet(self.to_coefficients)[1]


def standard_deviation(name: str, scale: Tensor, dims: str | None = None) -> Tensor:
    """A half-normal SD, as the sampler sees it."""
    return pm.HalfNormal(name, scale, dims=dims, default_transform=Reflected())
