"""Score, compare, gate and diagnose static word vectors."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from wvbench.core.errors import WvbenchError, WvbenchWarning

if TYPE_CHECKING:
    from wvbench.analysis.compare import Comparison, compare
    from wvbench.analysis.diagnosis import Diagnosis, diagnose
    from wvbench.analysis.gate import GateReport, assert_gate, gate
    from wvbench.analysis.queries import analogy, neighbours
    from wvbench.core.protocol import Protocol
    from wvbench.core.vectors import Vectors
    from wvbench.formats import load
    from wvbench.reporting import report
    from wvbench.results import Result
    from wvbench.running.evaluation import evaluate
    from wvbench.tasks.loading import load_suites

__version__ = "0.1.0"

__all__ = [
    "Comparison",
    "Diagnosis",
    "GateReport",
    "Protocol",
    "Result",
    "Vectors",
    "WvbenchError",
    "WvbenchWarning",
    "analogy",
    "assert_gate",
    "compare",
    "diagnose",
    "evaluate",
    "gate",
    "load",
    "load_suites",
    "neighbours",
    "report",
]

# Imported on first use, so that `wvbench --help` does not wait for NumPy.
_MODULES = {
    "Comparison": "analysis.compare",
    "compare": "analysis.compare",
    "Diagnosis": "analysis.diagnosis",
    "diagnose": "analysis.diagnosis",
    "report": "reporting",
    "GateReport": "analysis.gate",
    "gate": "analysis.gate",
    "assert_gate": "analysis.gate",
    "neighbours": "analysis.queries",
    "analogy": "analysis.queries",
    "Protocol": "core.protocol",
    "Result": "results",
    "Vectors": "core.vectors",
    "evaluate": "running.evaluation",
    "load": "formats",
    "load_suites": "tasks.loading",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'wvbench' has no attribute {name!r}")
    return getattr(import_module(f"wvbench.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
