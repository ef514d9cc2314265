"""The scores by which a question's answer is chosen."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from wvbench.core.stats import Array

ONLY_C = "only-c"


@dataclass(frozen=True)
class Method:
    """A score, on similarities that are shifted to cosine + 1 and so are never negative."""

    of_pair: Callable[[Array, Array], Array]
    """From the similarities to a and to b, as a new array."""
    join: np.ufunc
    """From that term and the similarity to c."""
    published: Callable[[Array], Array]
    """From the joined value to the score on its usual scale."""
    bound: Callable[[Array, Array], Array]
    """The most that the joined value can be, from b - a + c and from a. It is convex in a."""

    def score(self, a: Array, b: Array, c: Array) -> Array:
        of_pair = self.of_pair(a, b)
        return np.asarray(self.join(of_pair, c, out=of_pair))

    def of_cosines(self, a: Array, b: Array, c: Array) -> Array:
        return self.published(self.score(a + 1, b + 1, c + 1))


def methods(epsilon: float) -> dict[str, Method]:
    return {
        "3cosadd": Method(
            lambda a, b: b - a,
            np.add,
            lambda score: score - 1,
            lambda offset, a: offset,
        ),
        "3cosmul": Method(
            lambda a, b: np.divide(b, bottom := a + np.float32(2 * epsilon), out=bottom),
            np.multiply,
            lambda score: score / 2,
            lambda offset, a: np.square(offset + a) / (4 * (a + np.float32(2 * epsilon))),
        ),
        # A baseline that ignores the example pair. Multiplying by 0 keeps the NaN of its excluded candidates.
        ONLY_C: Method(
            lambda a, b: (a + b) * 0, np.add, lambda score: score - 1, lambda offset, a: offset + a
        ),
    }
