"""Labelled quantities with their uncertainty, whether from a closed form or from draws."""

from abc import abstractmethod
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Literal

import numpy as np
import pandas as pd

from priorwise.core.arrays import Floats, Positions
from priorwise.core.display import MAX_ROWS, Displayed, View, number
from priorwise.core.errors import InputError, warn
from priorwise.core.options import as_list, fraction, generator, one_of, real, whole
from priorwise.results import labels as labelling
from priorwise.results import ratios
from priorwise.results.letters import MAX_QUANTITIES, compact_letters

Kind = Literal["difference", "ratio", "odds_ratio"]
Scale = Literal["proportion", "points", "count", "number"]

COLUMNS = ["mean", "sd", "median", "lower", "upper"]
MAX_VALUES = 50_000_000


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Estimate(Displayed):
    """One or more uncertain quantities.

    Print it, plot it, or ask for its `summary()`, `credible_interval()` or `above(x)`.

    Proportions, and their differences ("points"), are held from 0 to 1 and printed in percent.
    Other quantities may have a `unit`, such as days. A contrast has `no_effect`, the value at which
    its two sides are equal. `meaning` explains the name in a sentence, where it needs one. `notes`
    holds a caution for each quantity that needs one, by position. `interval_kind` is "prediction"
    for something that is yet to be observed.
    """

    name: str
    labels: pd.Index
    scale: Scale = "number"
    unit: str = ""
    no_effect: float | None = None
    meaning: str = ""
    notes: Mapping[int, str] = field(default_factory=dict)
    interval_kind: Literal["credible", "prediction"] = "credible"
    titles: labelling.Titles = field(default_factory=dict)
    # For each ratio that the data only bound: whether it lacks a lower limit, and an upper one.
    open_ends: Mapping[int, tuple[bool, bool]] = field(default_factory=dict)

    def summary(
        self, level: float = 0.95, *, interval: Literal["eti", "hdi"] = "eti"
    ) -> pd.DataFrame:
        """Mean, SD, median, and an `interval` that holds `level` of the probability.

        It is equal-tailed ("eti") or of the highest density ("hdi").
        """
        level = fraction(level, "level")
        columns = self._summarise(level, one_of(interval, "interval", ["eti", "hdi"]))
        table = dict(zip(COLUMNS, columns, strict=True))
        if self.open_ends:
            table = ratios.bounds_only(table, self.open_ends)
        return pd.DataFrame({**table, "level": level}, index=self.labels, copy=False)

    def credible_interval(
        self, level: float = 0.95, *, interval: Literal["eti", "hdi"] = "eti"
    ) -> pd.Series | pd.DataFrame:
        """The `lower` and `upper` ends, in a row for each quantity if there are several.

        `level` and `interval` are as for `summary`.
        """
        ends = self.summary(level, interval=interval)[["lower", "upper"]]
        return ends.iloc[0].rename(self.name) if len(self) == 1 else ends

    def quantile(self, q: float | Iterable[float]) -> float | pd.Series | pd.DataFrame:
        """The value that each quantity lies below with the probability `q`, which may be a list.

        Where the data give only bounds, it is the bound on that side of the middle.
        """

        def at(probability: Any) -> Floats:
            side = fraction(probability, "q") - 0.5
            if side == 0:
                return self.summary()["median"].to_numpy()
            return self.summary(2 * abs(side))["upper" if side > 0 else "lower"].to_numpy()

        if not isinstance(q, Iterable):
            return self._labelled(at(q), "quantile")
        table = pd.DataFrame({each: at(each) for each in q}, self.labels)
        return table.iloc[0].rename(self.name) if len(self) == 1 else table

    def sample(self, draws: int = 1000, *, seed: int | None = None) -> pd.Series | pd.DataFrame:
        """So many random `draws`, in a column for each quantity if there are several.

        The same `seed` gives the same draws. A fit's are picked from those that it has.
        """
        if whole(draws, "draws", least=1) * len(self) > MAX_VALUES:
            raise InputError(
                f"{draws:,} draws of {len(self):,} quantities is above the limit of "
                f"{MAX_VALUES:,} values. Ask for fewer, or select() some quantities."
            )
        table = pd.DataFrame(self._sample(int(draws), generator(seed)), columns=self.labels)
        return table.iloc[:, 0].rename(self.name) if len(self) == 1 else table

    def above(self, threshold: float) -> float | pd.Series:
        """The probability that each quantity is greater than `threshold`."""
        threshold = self._threshold(threshold)
        return self._labelled(self._above(threshold), f"P(> {threshold:g})")

    def below(self, threshold: float) -> float | pd.Series:
        """The probability that each quantity is less than `threshold`."""
        threshold = self._threshold(threshold)
        return self._labelled(self._below(threshold), f"P(< {threshold:g})")

    def select(self, labels: Any) -> Estimate:
        """The quantities with these labels, such as `{"genotype": "O75"}` or `["A", "B"]`."""
        chosen = labelling.matching(self.labels, labelling.as_mapping(self.labels, labels))
        return self.subset(np.flatnonzero(chosen))

    def contrast(
        self, reference: Mapping[str, Any] | Hashable, *, kind: Kind = "difference"
    ) -> Estimate:
        """Every other level against `reference`, within each level of the labels not named.

        `contrast({"extract": "bean"})` is each other extract minus bean, within each genotype.
        `kind` is "difference", "ratio" or "odds_ratio".
        """
        levels = labelling.as_mapping(self.labels, reference)
        first, second = labelling.against(self.labels, levels)
        baseline = ", ".join(f"{name or ''} {value}".strip() for name, value in levels.items())
        return self._compared(first, second, kind, self.labels[first], f"from {baseline}")

    def pairs(
        self, *, by: str | Iterable[str] | None = None, kind: Kind = "difference"
    ) -> Estimate:
        """Every pair, separately for each level of `by`. `.above(0)` is P(first beats second).

        `kind` is as for `contrast`.
        """
        first, second, labels = labelling.all_pairs(self.labels, as_list(by))
        return self._compared(first, second, kind, labels, "from second to first")

    def best(self, *, by: str | Iterable[str] | None = None, lowest: bool = False) -> pd.Series:
        """The probability that each is the highest (or `lowest`), within each level of `by`."""
        chances = np.empty(len(self))
        for members in labelling.groups(self.labels, as_list(by)):
            rivals: Estimate = self.subset(members)
            chances[members] = rivals._best(lowest)
        return pd.Series(chances, self.labels, name=f"P({'lowest' if lowest else 'highest'})")

    def letters(self, level: float = 0.95, *, by: str | Iterable[str] | None = None) -> pd.Series:
        """Compact letters for a table, from "a" for the highest, within each level of `by`.

        Two quantities share no letter if the interval for their difference, at this `level`,
        excludes 0. One that does not exist, such as the t50 of dead seeds, has no letter.
        """
        tail, table = (1 - fraction(level, "level")) / 2, self.summary()
        height = table["median"].fillna((table["lower"] + table["upper"]) / 2).to_numpy()
        exists, found = table["lower"].notna().to_numpy(), np.full(len(self), "", dtype=object)
        for members in labelling.groups(self.labels, as_list(by)):
            if len(members) > MAX_QUANTITIES:
                raise InputError(f"letters() takes up to {MAX_QUANTITIES} quantities. Use by=.")
            members = members[exists[members]]
            ranked = members[np.argsort(-height[members], kind="stable")]
            pairs = np.column_stack(np.triu_indices(len(ranked), 1))
            if len(pairs):
                first, second = ranked[pairs.T]
                gaps = self.gaps(first, second, pd.RangeIndex(len(pairs)))
                pairs = pairs[np.atleast_1d(np.fmax(gaps.above(0), gaps.below(0))) > 1 - tail]
            found[ranked] = compact_letters(len(ranked), map(tuple, pairs.tolist()))
        return pd.Series(found, self.labels, name="letters")

    def subset(self, positions: Positions) -> Estimate:
        """The quantities at these positions, with their notes."""
        heading = {each.name: getattr(self, each.name) for each in fields(Estimate)}
        for name in ("notes", "open_ends"):
            if own := heading[name]:
                heading[name] = {new: own[old] for new, old in enumerate(positions) if old in own}
        return self._take(positions, **heading | {"labels": self.labels[positions]})

    def gaps(self, first: Positions, second: Positions, labels: pd.Index) -> Estimate:
        """The quantities at the positions `first` minus those at `second`, with these `labels`."""
        return self._compared(first, second, "difference", labels, "between pairs")

    def labelled_notes(self) -> list[str]:
        """Each different note once, after the labels of its quantities."""
        sharing: dict[str, list[int]] = {}
        for position in sorted(self.notes):
            sharing.setdefault(self.notes[position], []).append(position)
        return [self._labelled_note(*positions) for positions in sharing.values()]

    @property
    def shown_labels(self) -> pd.Index:
        """The labels as they are printed."""
        if labelling.is_bare(self.labels):
            return pd.Index([""])
        return labelling.titled(self.labels, self.titles)

    def warn_of_notes(self) -> None:
        """Raise one ReliabilityWarning with the first few notes, if there are any."""
        if not self.notes:
            return
        notes = self.labelled_notes()
        lines = [f"{self.name}:", *notes[:4]]
        if len(notes) > 4:
            lines.append(f"See .notes for {len(notes) - 4:,} more.")
        warn("\n".join(lines))

    def formatted(self) -> pd.DataFrame:
        """The summary as text, with proportions in percent."""
        table = self.summary()[COLUMNS]
        if self.scale not in ("proportion", "points"):
            return table.map(number, na_action="ignore").astype(object).fillna("-")
        # Enough decimals to show two figures of a typical SD.
        sds = table["sd"][table["sd"] > 0]
        typical = sds.median() if len(sds) else 1.0
        decimals = int(np.clip(np.ceil(-1 - np.log10(typical)), 1, 8))
        return table.map(lambda value: "-" if np.isnan(value) else f"{100 * value:.{decimals}f}")

    def view(self) -> View:
        shown = self.subset(np.arange(min(len(self), MAX_ROWS)))
        notes = shown.labelled_notes()
        if len(shown) < len(self):
            notes.append(f"The first {len(shown)} of {len(self):,}. summary() has them all.")
        unit = {"proportion": " (%)", "points": " (percentage points)"}.get(self.scale, "")
        intervals = f"95% {self.interval_kind} interval"
        intervals = f"a {intervals}" if len(self) == 1 else f"{intervals}s"
        table = shown.formatted().set_axis(shown.shown_labels)
        return View(f"{self.name}{unit}, with {intervals}", table, notes)

    def __len__(self) -> int:
        return len(self.labels)

    @abstractmethod
    def _summarise(self, level: float, interval: str) -> tuple[Floats, ...]:
        """One array for each of COLUMNS."""

    @abstractmethod
    def _above(self, threshold: float) -> Floats: ...

    @abstractmethod
    def _below(self, threshold: float) -> Floats: ...

    @abstractmethod
    def _sample(self, draws: int, rng: np.random.Generator) -> Floats:
        """Joint draws, with the axes (draw, quantity)."""

    @abstractmethod
    def _take(self, positions: Positions, **heading: Any) -> Estimate:
        """The quantities at `positions`. `heading` holds the result's Estimate fields."""

    def _compare(self, first: Positions, second: Positions, kind: Kind, **heading: Any) -> Estimate:
        raise InputError(f"{self.name} cannot be contrasted further.")

    def _best(self, lowest: bool) -> Floats:
        raise InputError(f"{self.name} cannot be ranked.")

    def _compared(
        self, first: Positions, second: Positions, kind: Kind, labels: pd.Index, direction: str
    ) -> Estimate:
        one_of(kind, "kind", ["difference", "ratio", "odds_ratio"])
        if kind == "odds_ratio" and self.scale != "proportion":
            raise InputError(f"An odds ratio needs proportions, and {self.name} is not one.")
        notes = {}
        if self.notes:
            inherited = map(self._note_on_a_pair, first, second, strict=True)
            notes = {position: note for position, note in enumerate(inherited) if note}
        is_difference = kind == "difference"
        in_points = is_difference and self.scale in ("proportion", "points")
        open_ends = {}
        if self.scale == "proportion" and not is_difference:
            open_ends = ratios.open_ends(self.summary(), first, second, odds=kind == "odds_ratio")
        for position in open_ends:
            notes[position] = " Also, ".join(filter(None, [ratios.NOTE, notes.get(position)]))
        compared = self._compare(
            first,
            second,
            kind,
            name=f"{self.name}, {kind.replace('_', ' ')} {direction}",
            labels=labels,
            scale="points" if in_points else "number",
            unit=self.unit if is_difference else "",
            no_effect=0.0 if is_difference else 1.0,
            meaning=self.meaning,
            notes=notes,
            interval_kind=self.interval_kind,
            titles=self.titles,
            open_ends=open_ends,
        )
        if open_ends:
            compared.warn_of_notes()
        return compared

    def _note_on_a_pair(self, first: int, second: int) -> str:
        sides = [side for side in (first, second) if side in self.notes]
        if len(sides) == 2 and self.notes[first] == self.notes[second]:
            return f"on both sides, {self.notes[first]}"
        return "rests on " + " And on ".join(map(self._labelled_note, sides)) if sides else ""

    def _threshold(self, value: float) -> float:
        threshold = real(value, "threshold")
        if self.scale in ("proportion", "points") and abs(threshold) > 1:
            raise InputError(
                f"threshold is {threshold:g}, but proportions run from 0 to 1. "
                f"For {threshold:g}%, give {threshold / 100:g}."
            )
        return threshold

    def _labelled(self, values: Floats, name: str) -> float | pd.Series:
        return float(values[0]) if len(self) == 1 else pd.Series(values, self.labels, name=name)

    def _labelled_note(self, *positions: int) -> str:
        """The note that these quantities share."""
        note = self.notes[positions[0]]
        if self.labels.names == [None] and len(self) == 1:
            return note[0].upper() + note[1:]
        if len(positions) == len(self) > 1:
            return f"Every row: {note}"
        labels = "; ".join(labelling.describe(self.labels, at) for at in positions[:MAX_ROWS])
        rest = f" and {len(positions) - MAX_ROWS:,} more" if len(positions) > MAX_ROWS else ""
        return f"{labels}{rest}: {note}"
