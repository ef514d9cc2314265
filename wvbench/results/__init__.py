"""Scores with each item's outcome. Comparing and gating need nothing else."""

from wvbench.results.items import METHODS, AnalogyOutcomes, Outcomes, PairOutcomes, SentenceOutcomes
from wvbench.results.result import SCHEMA, Model, Result, write_json
from wvbench.results.scores import (
    COVERAGE_GAP,
    RELIABLE_COVERAGE,
    Record,
    Score,
    Section,
    SuiteData,
    SuiteResult,
)

__all__ = [
    "COVERAGE_GAP",
    "METHODS",
    "RELIABLE_COVERAGE",
    "SCHEMA",
    "AnalogyOutcomes",
    "Model",
    "Outcomes",
    "PairOutcomes",
    "Record",
    "Result",
    "Score",
    "Section",
    "SentenceOutcomes",
    "SuiteData",
    "SuiteResult",
    "write_json",
]
