"""Quality gates for CI: floors and caps, and regression against a baseline."""

from wvbench.analysis.gate.checks import Check
from wvbench.analysis.gate.report import GateReport
from wvbench.analysis.gate.verdict import assert_gate, gate

__all__ = ["Check", "GateReport", "assert_gate", "gate"]
