"""What a study's counts are of, so that results name them as the user does."""

from dataclasses import asdict, dataclass
from typing import SupportsInt

from priorwise.core.errors import InputError

_LONGEST = 60


@dataclass(frozen=True)
class Words:
    """So many `subjects` had the `outcome`, in so many `replicates`.

    >>> Words().share, Words("infected", "frogs").share
    ('germination', 'share infected')
    """

    outcome: str = "germinated"
    subjects: str = "seeds"
    replicates: str = "dishes"

    def __post_init__(self) -> None:
        for name, word in asdict(self).items():
            if not (isinstance(word, str) and word.strip() and word.isprintable()):
                raise InputError(
                    f"{name} is {word!r}. Give a word, as in outcome='dead', subjects='insects'."
                )
            if len(word) > _LONGEST:
                raise InputError(f"{name} is over {_LONGEST} letters long. Give a word or two.")

    @classmethod
    def of(cls, outcome: str, subjects: str | None, replicates: str | None = None) -> Words:
        """Words that are not given are those for seeds only if the others are too."""
        if subjects is None:
            subjects = cls.subjects if outcome == cls.outcome else "individuals"
        if replicates is None:
            replicates = cls.replicates if subjects == cls.subjects else "replicates"
        return cls(outcome, subjects, replicates)

    @property
    def share(self) -> str:
        """The proportion of the subjects that has the outcome."""
        return "germination" if self.outcome == Words.outcome else f"share {self.outcome}"

    @property
    def the_share(self) -> str:
        """The same, within a sentence."""
        return self.share if self.outcome == Words.outcome else f"the {self.share}"

    @property
    def replicate(self) -> str:
        """One of the replicates. No rule gives the singular of a user's word."""
        return "dish" if self.replicates == Words.replicates else "replicate"

    @property
    def lot(self) -> str:
        """One of several separate sets of subjects."""
        return "lot" if self.subjects == Words.subjects else "sample"

    def counted(self, successes: SupportsInt, trials: SupportsInt) -> str:
        """Such as "7 of 10 seeds germinated"."""
        return f"{int(successes):,} of {int(trials):,} {self.subjects} {self.outcome}"


SEEDS = Words()
