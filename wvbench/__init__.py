"""Score, compare, gate and diagnose static word vectors."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from wvbench.core.errors import WvbenchError, WvbenchWarning

if TYPE_CHECKING:
    from wvbench.analysis.compare import Comparison, compare
    from wvbench.analysis.diagnosis import Diagnosis, diagnose
    from wvbench.analysis.diff import Diff, diff
    from wvbench.analysis.gate import GateReport, assert_gate, gate
    from wvbench.analysis.queries import analogy, neighbours
    from wvbench.analysis.shrink import Shrinking, shrink
    from wvbench.analysis.trend import Trend, trend
    from wvbench.core.protocol import Protocol
    from wvbench.core.vectors import Vectors
    from wvbench.formats import load
    from wvbench.reporting import report
    from wvbench.results import Result
    from wvbench.running.evaluation import evaluate
    from wvbench.running.needed_words import needed_words
    from wvbench.tasks.context.suite import load_heldout
    from wvbench.tasks.loading import load_suites

__version__ = "0.2.0"

__all__ = [
    "Comparison",
    "Diagnosis",
    "Diff",
    "GateReport",
    "Protocol",
    "Result",
    "Shrinking",
    "Trend",
    "Vectors",
    "WvbenchError",
    "WvbenchWarning",
    "analogy",
    "assert_gate",
    "compare",
    "diagnose",
    "diff",
    "evaluate",
    "gate",
    "load",
    "load_heldout",
    "load_suites",
    "needed_words",
    "neighbours",
    "report",
    "shrink",
    "trend",
]

# Imported on first use, so that `wvbench --help` does not wait for NumPy.
_MODULES = {
    "Comparison": "analysis.compare",
    "compare": "analysis.compare",
    "Diagnosis": "analysis.diagnosis",
    "diagnose": "analysis.diagnosis",
    "Diff": "analysis.diff",
    "diff": "analysis.diff",
    "GateReport": "analysis.gate",
    "gate": "analysis.gate",
    "assert_gate": "analysis.gate",
    "analogy": "analysis.queries",
    "neighbours": "analysis.queries",
    "Shrinking": "analysis.shrink",
    "shrink": "analysis.shrink",
    "Trend": "analysis.trend",
    "trend": "analysis.trend",
    "Protocol": "core.protocol",
    "Vectors": "core.vectors",
    "load": "formats",
    "report": "reporting",
    "Result": "results",
    "evaluate": "running.evaluation",
    "needed_words": "running.needed_words",
    "load_heldout": "tasks.context.suite",
    "load_suites": "tasks.loading",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'wvbench' has no attribute {name!r}")
    return getattr(import_module(f"wvbench.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
