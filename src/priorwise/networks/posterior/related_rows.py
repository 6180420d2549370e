"""Drawing a table whose rows err together: they share a learnt prior, a judgement or an expert."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from priorwise.core.arrays import Floats
from priorwise.networks.nodes.judgement import Judgement
from priorwise.networks.nodes.rows import normalised_or_even
from priorwise.networks.posterior.default_prior import DefaultPrior, default_priors
from priorwise.networks.posterior.dirichlet import TableExperience
from priorwise.networks.training import LearntTable

_TINY = 1e-300


@dataclass(frozen=True)
class RelatedRows:
    """`prior` is the posterior of the default prior, for a table that `record` says has it."""

    probabilities: Floats
    judgement: Judgement | None
    prior: DefaultPrior | None
    record: Any

    @property
    def is_pooled(self) -> bool:
        return self.judgement is not None and self.judgement.opinions is not None

    def moved(self, counts: Floats, expert: Floats, rng: np.random.Generator) -> Floats:
        """The Dirichlet counts in each draw, with its own prior and its own expert.

        `expert` has a number from 0 to 1 for each draw.
        """
        counts = np.broadcast_to(counts, (len(expert), *self.probabilities.shape))
        if self.prior is not None:
            counts = _with_prior(counts, self.prior.draw(len(expert), rng), self.record)
        if self.judgement is not None and self.judgement.opinions is not None:
            chosen = np.searchsorted(np.cumsum(self.judgement.weights)[:-1], expert)
            opinions = np.moveaxis(self.judgement.opinions, -2, 0)[chosen]
            counts = counts * ratio(opinions, self.probabilities)
        if self.judgement is not None and self.judgement.common:
            rows = tuple(range(1, counts.ndim - 1))
            cases = self.judgement.common * normalised_or_even(counts.sum(rows, keepdims=True))
            factors = ratio(np.maximum(rng.standard_gamma(cases), _TINY), cases)
            counts = normalised_or_even(counts * factors) * counts.sum(axis=-1, keepdims=True)
        return counts

    def draw(self, counts: Floats, rng: np.random.Generator) -> Floats:
        """Tables in which each row, taken alone, is Dirichlet with its `counts`."""
        if self.judgement is None or not self.judgement.share.any():
            gammas = rng.standard_gamma(counts)
        else:
            judged = counts * self.judgement.share[..., None]
            gammas = _shared_gammas(judged, self.judgement.source, rng)
            gammas += rng.standard_gamma(counts - judged)
        return normalised_or_even(np.maximum(gammas, _TINY * (counts > 0)))


def related_rows(experience: TableExperience, names: list[str]) -> dict[str, RelatedRows]:
    """Those of the named tables whose rows are not independent."""
    net = experience.net
    records: dict[str, Any] = {name: experience.learnt(name) for name in names}
    shrinking = [name for name, own in records.items() if own and own.shrinks is not None]
    # With no case that shows a whole row, nothing here can say how alike the rows are.
    direct = {name: counts for name in shrinking if (counts := net.training.direct(name)).any()}
    priors = default_priors(direct, {name: net.training.loose(name) for name in direct})
    related = {}
    for name in names:
        judgement, probabilities = experience.judgement(name), net.tables[name].probabilities
        if (judgement and not judgement.is_shared) or (
            name in shrinking and records[name].shrinks.all()
        ):
            judgement = None
        if probabilities is not None and (judgement or name in priors):
            related[name] = RelatedRows(probabilities, judgement, priors.get(name), records[name])
    return related


def _with_prior(counts: Floats, drawn: Floats, record: LearntTable) -> Floats:
    """`counts`, with a drawn prior in place of the mean one."""
    # The cases' part is negative only where gaps moved a row, and their cases were not kept.
    cases = counts - record.prior
    changed = np.maximum(cases, 0) + drawn * np.minimum(ratio(counts, record.prior), 1)
    return np.where(record.shrinks[..., None], changed, counts)


def _shared_gammas(shapes: Floats, source: Floats, rng: np.random.Generator) -> Floats:
    """Gamma draws with these shapes (draw, *parents, state), alike within each judgement.

    A judgement is a gamma process for each state, which every row that rests on it reads at its own
    shape. In effect those rows are counts of the same imagined cases.
    """
    flat = shapes.reshape(len(shapes), -1, shapes.shape[-1])
    lower, part = np.divmod(source.ravel(), 1)
    gammas = np.zeros_like(flat)
    for judgement in np.union1d(lower, lower[part > 0] + 1):
        weight = (lower == judgement) * (1 - part) + (lower + 1 == judgement) * part
        rows = np.flatnonzero(weight)
        own = flat[:, rows] * weight[rows, None]
        order = own.argsort(axis=1)
        steps = np.diff(np.take_along_axis(own, order, axis=1), axis=1, prepend=0)
        np.put_along_axis(own, order, rng.standard_gamma(steps).cumsum(axis=1), axis=1)
        gammas[:, rows] += own
    return gammas.reshape(shapes.shape)


def ratio(top: Floats, bottom: Floats) -> Floats:
    """`top` over `bottom`, for entries that are both zero where either is."""
    return top / np.where(bottom > 0, bottom, 1)
