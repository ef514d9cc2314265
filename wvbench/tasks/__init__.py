"""The tasks that score vectors on a suite, and what a plugin needs to add one."""

from wvbench.core.lookup import Lookup
from wvbench.render.blocks import Scatter, Table
from wvbench.tasks.means import MeanOutcomes
from wvbench.tasks.outcomes import Outcomes
from wvbench.tasks.reader import Role
from wvbench.tasks.scores import Metric, SuiteResult
from wvbench.tasks.task import Mistakes, Task, TaskOptions

__all__ = [
    "Lookup",
    "MeanOutcomes",
    "Metric",
    "Mistakes",
    "Outcomes",
    "Role",
    "Scatter",
    "SuiteResult",
    "Table",
    "Task",
    "TaskOptions",
]
