"""Each test's effect size and p, and their mean and largest."""

from itertools import chain

import numpy as np

from wvbench.core import stats
from wvbench.core.lookup import Found, Lookup, Origin
from wvbench.core.stats import Array
from wvbench.render import figures
from wvbench.tasks.association.outcomes import TargetOutcomes
from wvbench.tasks.association.permutation import permutation_p
from wvbench.tasks.association.reading import Tests, distinct_lists
from wvbench.tasks.needs import numbered
from wvbench.tasks.scores import Section, SuiteResult
from wvbench.tasks.task import limit_coverage

EFFECT_SIZE = "effect_size"


def score(data: Tests, lookup: Lookup) -> SuiteResult:
    words, listed = numbered(word for words in distinct_lists(data) for word in words)
    number = {word: place for place, word in enumerate(words)}
    tests = {
        name: [np.array([number[word] for word in words]) for words in test] for name, test in data.items()
    }
    found, protocol = lookup.find(words), lookup.protocol
    items = _outcomes(tests, words, found)
    # For each test, its effect size on the data itself and then in each resample.
    draws = chain([np.arange(len(items.test))], items.resamples(protocol))
    sizes = dict(zip(tests, np.transpose([items.effect_sizes(drawn) for drawn in draws]), strict=True))
    sections = {name: _section([found.covered[part] for part in tests[name]], sizes[name]) for name in tests}

    trusted = [name for name, section in sections.items() if section.trusted]
    averaged = trusted or [name for name, section in sections.items() if section.score is not None]
    undefined = np.full(1 + protocol.resamples, np.nan)
    series = {
        EFFECT_SIZE: np.mean([sizes[name] for name in averaged] or [undefined], axis=0),
        # A cap on the largest must not pass because the words of one test are missing.
        "largest": np.abs(list(sizes.values())).max(axis=0) if len(trusted) == len(tests) else undefined,
        **{f"{EFFECT_SIZE}.{name}": values for name, values in sizes.items()},
    }
    metrics = {name: stats.number(values[0]) for name, values in series.items()}
    intervals = {name: stats.interval(values[1:]) for name, values in series.items()}
    for test, (name, section) in enumerate(sections.items()):
        in_test = items.covered & (items.test == test)
        first, second = (
            items.association[in_test & items.in_first],
            items.association[in_test & ~items.in_first],
        )
        metrics[f"p.{name}"] = None if section.score is None else permutation_p(first, second, protocol.seed)

    scores = SuiteResult.of(
        int(found.covered[listed].sum()),
        len(listed),
        score=metrics[EFFECT_SIZE],
        interval=intervals[EFFECT_SIZE],
        metric=EFFECT_SIZE,
        metrics=metrics,
        intervals=intervals,
        sections=sections,
        stored_coverage=np.mean(found.sources[listed] == Origin.STORED),
        items=items,
    )
    limit_coverage(scores, max(section.coverage for section in sections.values()))
    if trusted and (left_out := [name for name in tests if name not in trusted]):
        scores.notes.append(f"the mean leaves out tests without a reliable score: {figures.listed(left_out)}")
    return scores


def _outcomes(tests: dict[str, list[Array]], words: list[str], found: Found) -> TargetOutcomes:
    unit, covered = found.unit_vectors.astype(np.float64), found.covered
    by_test = []
    for test, lists in enumerate(tests.values()):
        targets, in_first = np.r_[lists[0], lists[1]], np.repeat([True, False], list(map(len, lists[:2])))
        known = [part[covered[part]] for part in lists]
        association, is_covered = np.zeros(len(targets)), covered[targets] & all(map(len, known))
        if is_covered.any():
            association = unit[targets] @ (unit[known[2]].mean(axis=0) - unit[known[3]].mean(axis=0))
        by_test.append((np.full(len(targets), test), targets, in_first, association, is_covered))
    columns = map(np.concatenate, zip(*by_test, strict=True))
    fields = dict(zip(["test", "word", "in_first", "association", "is_covered"], columns, strict=True))
    return TargetOutcomes.model_validate(
        {"words": words, "sources": found.sources, "tests": list(tests), **fields}
    )


def _section(covered: list[Array], sizes: Array) -> Section:
    words = np.concatenate(covered)
    section = Section.of(
        int(words.sum()), len(words), score=stats.number(sizes[0]), interval=stats.interval(sizes[1:])
    )
    limit_coverage(section, min(part.mean() for part in covered))  # three lists cannot make up for the fourth
    return section
