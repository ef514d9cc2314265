"""Score, compare, gate and diagnose static word vectors."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from wvbench.errors import WvbenchError, WvbenchWarning

if TYPE_CHECKING:
    from wvbench.catalog import load_suites
    from wvbench.comparison import Comparison, compare
    from wvbench.diagnosis import Diagnosis, diagnose
    from wvbench.evaluation import evaluate
    from wvbench.formats import load
    from wvbench.gating import GateReport, assert_gate, gate
    from wvbench.protocol import Protocol
    from wvbench.queries import analogy, neighbours
    from wvbench.render.report import report
    from wvbench.results import Result
    from wvbench.vectors import Vectors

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
    "Comparison": "comparison",
    "compare": "comparison",
    "Diagnosis": "diagnosis",
    "diagnose": "diagnosis",
    "report": "render.report",
    "GateReport": "gating",
    "gate": "gating",
    "assert_gate": "gating",
    "neighbours": "queries",
    "analogy": "queries",
    "Protocol": "protocol",
    "Result": "results",
    "Vectors": "vectors",
    "evaluate": "evaluation",
    "load": "formats",
    "load_suites": "catalog",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'wvbench' has no attribute {name!r}")
    return getattr(import_module(f"wvbench.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
