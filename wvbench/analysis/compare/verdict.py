"""A comparison's conclusion in words."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from wvbench.analysis.compare.pairwise import candidates, pools_differ
from wvbench.render import figures

if TYPE_CHECKING:
    from wvbench.analysis.compare.comparison import Comparison


def sentences(comparison: "Comparison") -> Iterator[str]:
    """The first can stand alone, as a headline."""
    first, *others = comparison.models
    if not others:
        yield f"{first} is the only model, so there is nothing to rank it against."
    elif not comparison.counted:
        yield "No model can be ranked, since no suite counts towards an overall score."
    elif not any(
        scores.covered for result in comparison.results.values() for scores in result.suites.values()
    ):
        yield "No model can be ranked, since none covers any item."
    else:
        level = figures.listed([first, *comparison.level], whole=True)
        yield f"{first} ranks first." if comparison.winner else f"No winner: {level} are level."
        yield _overall_lead(comparison, first, others[0])
        for other in comparison.level:
            if other != others[0] and comparison.leads[other].rests_on_gaps:
                yield _overall_lead(comparison, first, other)
                break
        if not comparison.is_large:
            yield from _evidence(comparison, first, others[0])


def _overall_lead(comparison: "Comparison", first: str, other: str) -> str:
    lead = comparison.leads[other]
    if lead.p is None:
        return "There are too few items to test a gap."
    if lead.rests_on_gaps:
        return f"{first} lacks items that {other} covers, and has no real lead once those count against it."
    if not lead.value:
        return f"{first} and {other} have the same overall score."
    judgement = "is real" if lead.real else "may be chance"
    gap = f"{lead.value:.3f}" if lead.value >= 0.0005 else "under 0.001"
    return (
        f"The overall lead of {first} over {other}, {gap}, {judgement} (adjusted {figures.p_value(lead.p)})."
    )


def _evidence(comparison: "Comparison", first: str, second: str) -> Iterator[str]:
    wins = [test for test in comparison.tests_between(first, second) if test.verdict == "win"]
    clauses = [
        f"{name} is ahead on {figures.listed(suites)}"
        for name in (first, second)
        if (
            suites := [test.suite for test in wins if test.first == name and test.suite in comparison.counted]
        )
    ]
    if clauses:
        yield f"Suite by suite, {', and '.join(clauses)}."


def cautions(comparison: "Comparison") -> Iterator[str]:
    yield from left_out(comparison.left_out)
    if pools := unequal_pools(comparison):
        fewest, most = min(pools, key=pools.__getitem__), max(pools, key=pools.__getitem__)
        yield (
            f"Caution: {fewest} picks its answers from {pools[fewest]:,} candidates and {most} from "
            f"{pools[most]:,}. A smaller pool is easier; `--row-limit {pools[fewest]}` evens them."
        )


def left_out(reasons: Mapping[str, str]) -> list[str]:
    """A sentence for each of the reasons, given by suite, why suites do not count."""
    suites: dict[str, list[str]] = {}
    for suite, reason in reasons.items():
        suites.setdefault(reason, []).append(suite)
    return [
        f"The overall score leaves out {figures.listed(names, whole=True)}: {reason}."
        for reason, names in suites.items()
    ]


def unequal_pools(comparison: "Comparison") -> dict[str, int]:
    """How many words each model picks its answers from, if a suite asks for that and the numbers differ."""
    pools = {
        name: candidates(result)
        for name, result in comparison.results.items()
        if any(scores.items and scores.items.searches_vocabulary for scores in result.suites.values())
    }
    return pools if pools and pools_differ(min(pools.values()), max(pools.values())) else {}
