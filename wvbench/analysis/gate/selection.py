"""Which suites a gate checks. Slips in the rules are refused here, before any model is loaded."""

from dataclasses import dataclass, replace

from wvbench.analysis.gate.bounds import bounds_of
from wvbench.analysis.gate.rules import EVERY_SUITE, Rules
from wvbench.catalog import DEFAULT_SUITES, built_in, gated, groups
from wvbench.core.errors import WvbenchError, unknown
from wvbench.running.batch import suite_names
from wvbench.running.models import Model
from wvbench.running.run import Run
from wvbench.tasks import registry
from wvbench.tasks.context.suite import HELDOUT, load_heldout
from wvbench.tasks.loading import LoadedSuite, SuiteLike, load_suites


@dataclass(frozen=True)
class Selection:
    run: Run
    """It scores the checked suites."""
    checked: list[str]
    unnamed: set[str]
    """The default suites among them that no rule asks for by name."""


def with_rules(run: Run, rules: Rules) -> Run:
    """The run with the protocol and the held-out text that the rules give."""
    heldout = run.heldout or (None if rules.heldout is None else load_heldout(rules.heldout))
    return replace(run, given_protocol=rules.protocol, heldout=heldout)


def select(rules: Rules, run: Run, models: list[Model]) -> Selection:
    """Those that bounds or `suites` name. Without `suites`, a general rule takes the saved or usual ones."""
    saved = [model.saved for model in models if model.saved]
    tasks = {name: suite.task for name, suite in built_in().items()}
    tasks |= {name: scores.data.task for result in saved for name, scores in result.suites.items()}
    in_baseline = models[1].saved.suites if len(models) == 2 and models[1].saved else ()
    wanted: list[SuiteLike] = []
    for suite in rules.suites:
        wanted += [suite] if isinstance(suite, LoadedSuite) else gated(suite, in_baseline)

    run = replace(with_rules(run, rules), suites=wanted)
    named = suite_names(models, run)
    if len(saved) < len(models):
        run = _with_own_suites_read(run, [*tasks, *groups(), HELDOUT])
    tasks |= {suite.name: suite.about.task for suite in run.suites_or([]) if isinstance(suite, LoadedSuite)}

    bounded = [key.partition(":")[0] for key in [*rules.min, *rules.max]]
    bounded += [key for key in rules.min_coverage if key != EVERY_SUITE]
    for name in [*bounded, *((rules.margin | rules.coverage_margin).keys() - {EVERY_SUITE})]:
        if name not in tasks and name not in named:
            raise unknown("suite", name, [*tasks, *named])
    usual: list[str] = []
    if not named and (rules.baseline is not None or EVERY_SUITE in rules.min_coverage):
        usual = list(saved[-1].suites if saved else DEFAULT_SUITES)
    checked = list(dict.fromkeys([*named, *usual, *bounded, *([run.heldout.name] if run.heldout else [])]))
    if not checked:
        raise WvbenchError("the result has no suites to check")

    for suite in checked:
        if task := registry.find(tasks.get(suite) or ""):
            for bound in bounds_of(suite, rules):
                bound.refuse_outside_task(task)
    run = replace(run, suites=[*run.suites, *(name for name in checked if name not in named)])
    return Selection(run, checked, set(usual).intersection(DEFAULT_SUITES) - set(bounded))


def _with_own_suites_read(run: Run, names: list[str]) -> Run:
    """Reading the user's files tells their tasks. `names` are those that stand for no file."""
    files = [suite for suite in run.suites if not isinstance(suite, LoadedSuite) and suite not in names]
    if not files:
        return run
    others = [suite for suite in run.suites if isinstance(suite, LoadedSuite) or suite not in files]
    return replace(run, suites=[*others, *load_suites(files, **run.suite_options)])
