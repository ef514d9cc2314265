"""Quality gates for CI: floors, and regression against a baseline."""

from wvbench.gating.checks import Check
from wvbench.gating.verdict import GateReport, assert_gate, gate

__all__ = ["Check", "GateReport", "assert_gate", "gate"]
