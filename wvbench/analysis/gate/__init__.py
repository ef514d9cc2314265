"""Quality gates for CI: floors, and regression against a baseline."""

from wvbench.analysis.gate.checks import Check
from wvbench.analysis.gate.verdict import GateReport, assert_gate, gate

__all__ = ["Check", "GateReport", "assert_gate", "gate"]
