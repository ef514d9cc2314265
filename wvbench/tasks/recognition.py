"""Which task a table is for: the one that is declared, or else the one that its header or layout tells."""

from contextlib import suppress

from wvbench.catalog.suite import Suite, option
from wvbench.core.errors import WvbenchError, unknown
from wvbench.io.tables import Table
from wvbench.tasks import columns, registry
from wvbench.tasks.task import Task

_NO_FIT = (0, False)


def recognise_task(table: Table, suite: Suite) -> Task:
    if suite.task:
        return registry.named(suite.task)
    columns.refuse_empty(table)
    tasks = [task for task in map(registry.named, registry.names()) if not task.streams]
    candidates = [task for task in tasks if suite.columns.keys() <= task.roles.keys()]
    if not candidates:
        roles = {role for task in tasks for role in task.roles}
        if strange := suite.columns.keys() - roles:
            raise WvbenchError(f"{suite.name}: {unknown('column role', min(strange), sorted(roles))}")
        raise WvbenchError(f"{suite.name}: no task has the columns {' and '.join(suite.columns)} together")
    if len(candidates) == 1:
        return candidates[0]

    fits = [_fit(task, table, suite) for task in candidates]
    best = [task for task, fit in zip(candidates, fits, strict=True) if fit == max(fits)]
    if len(best) == 1:
        return best[0]
    if max(fits) == _NO_FIT:
        best = [task for task in best if task.may_read(table)] or best
    others = " or ".join(f"task={task.name}" for task in best[1:])
    raise WvbenchError(
        f"{table.origin}: neither a header nor the layout tells what it holds; "
        f"say which task it is for with {option(f'task={best[0].name}')}{others and ' or '}{others}"
    )


def _fit(task: Task, table: Table, suite: Suite) -> tuple[int, bool]:
    """How many of the task's required columns are named, and whether it recognises the layout."""
    required = {name for name, role in task.roles.items() if role.required}
    with suppress(WvbenchError):
        headed = table.head()
        columns.take_header(headed, task.roles, suite, at_least=2)
        named = required & columns.named(headed, task.roles, suite).keys()
        is_recognised = task.recognises(table.head(), suite)
        if is_recognised or (task.header_suffices and required and named == required):
            return len(named), is_recognised
    return _NO_FIT
