"""The flags of every command that scores vectors."""

import dataclasses
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from wvbench.cli.flags import BuiltBy, in_panel
from wvbench.cli.loading import LoadFlags
from wvbench.core import choices
from wvbench.core.errors import WvbenchError

if TYPE_CHECKING:
    from wvbench.core.protocol import Protocol
    from wvbench.running.run import Run
    from wvbench.running.workers import Workers
    from wvbench.tasks.loading import LoadedSuite


_suites = in_panel("Suites", show_default=False)
_protocol = in_panel("Protocol (each flag changes one field of the preset)", show_default=False)
_probes = in_panel("Probes", show_default=False)
_workers = in_panel("Many models at once", show_default=False)

Count = Annotated[int, typer.Option("--count", "-n", help="How many words to show.")]
OutFolder = Annotated[
    Path | None,
    _workers("Save each result in this folder as it finishes. A rerun reuses them.", metavar="DIR"),
]


@dataclass(frozen=True)
class SuiteFlags:
    suite: Annotated[
        list[str] | None,
        _suites(
            "A suite or group from `wvbench suites`, or your own file. Repeat for more.",
            "--suite",
            "-s",
            metavar="NAME|FILE",
        ),
    ] = None
    suite_option: Annotated[
        list[str] | None,
        _suites("A setting for your own suite files, such as columns.score=mean.", metavar="KEY=VALUE"),
    ] = None

    def options(self) -> dict[str, Any]:
        options: dict[str, Any] = {}
        for key, value in map(split_setting, self.suite_option or []):
            outer, _, inner = key.partition(".")
            if inner and not isinstance(options.get(outer, {}), dict):
                raise WvbenchError(f"--suite-option {outer} is given both whole and as {key}")
            options[outer] = {**options.get(outer, {}), inner: value} if inner else value
        return options

    def load(self) -> list["LoadedSuite"]:
        from wvbench.tasks.loading import load_suites

        return load_suites(self.suite, **self.options())


@dataclass(frozen=True)
class LookupFlags:
    """The part of the protocol that decides which vector a word gets, and which may be an answer."""

    protocol: Annotated[str | None, _protocol("The preset: default or gensim.", metavar="PRESET")] = None
    case: Annotated[choices.Case | None, _protocol("Which spelling a word gets.")] = None
    row_limit: Annotated[int | None, _protocol("Use only the first N rows; 0 for all.", metavar="N")] = None
    unseen: Annotated[choices.Unseen | None, _protocol("Words that a subword model has not stored.")] = None
    strip_prefix: Annotated[str | None, _protocol("Use the keys with this prefix, as in /c/en/cat.")] = None
    strip_tag: Annotated[str | None, _protocol("Drop a tag after this separator: _ for cat_NOUN.")] = None
    joiner: Annotated[str | None, _protocol("What joins the words of a phrase in the keys.")] = None
    analogy_inputs: Annotated[
        choices.AnalogyInputs | None, _protocol("Whether an input can be the answer.")
    ] = None
    epsilon: Annotated[float | None, _protocol("The constant in 3CosMul's denominator.")] = None
    task_option: Annotated[
        list[str] | None, _protocol("An option of a plugin's task.", metavar="KEY=VALUE")
    ] = None

    def over(self, base: "Protocol | None") -> "Protocol | None":
        """`base` with the fields that the flags change. A preset replaces it."""
        from wvbench.core.protocol import Protocol

        changes = {name: value for name, value in vars(self).items() if value is not None}
        if "protocol" in changes:
            base = Protocol.preset(changes.pop("protocol"))
        if options := changes.pop("task_option", None):
            named = {name.replace("-", "_"): value for name, value in map(split_setting, options)}
            changes["options"] = (base.options if base else {}) | named
        return dataclasses.replace(base or Protocol(), **changes) if changes else base

    def build(self) -> "Protocol":
        from wvbench.core.protocol import as_protocol

        return as_protocol(self.over(None))


@dataclass(frozen=True)
class ProtocolFlags(LookupFlags):
    uncovered: Annotated[choices.Uncovered | None, _protocol("How uncovered items are scored.")] = None
    identical_pairs: Annotated[choices.Keeping | None, _protocol("Pairs such as (tiger, tiger).")] = None
    unanswerable: Annotated[
        choices.Keeping | None, _protocol("Questions whose every answer is an input.")
    ] = None
    analogy_answer: Annotated[choices.AnalogyAnswer | None, _protocol("Whether a case variant is right.")] = (
        None
    )
    resamples: Annotated[int | None, _protocol("Bootstrap resamples; 1000 in both presets.")] = None
    seed: Annotated[int | None, _protocol("The seed of the bootstrap, probes and random vectors.")] = None
    seeds: Annotated[int | None, _protocol("How many times each probe is trained; 5 in both presets.")] = None


@dataclass(frozen=True)
class ExtraFlags:
    finetune: Annotated[
        bool, _probes("Also report probes that train the vectors they use.", "--finetune")
    ] = False
    reference: Annotated[str | None, _probes("A mature model, as the upper mark.", metavar="VECTORS")] = None
    device: Annotated[str, _probes("Where probes train: cpu, the default, or cuda.")] = "cpu"


@dataclass(frozen=True)
class WorkerFlags:
    jobs: Annotated[int | None, _workers("How many models at once.", "--jobs", "-j", metavar="N")] = None
    scheduler: Annotated[str | None, _workers("A Dask cluster with shared storage.", metavar="ADDRESS")] = (
        None
    )

    def build(self) -> "Workers":
        from wvbench.running.workers import Workers

        return Workers(1 if self.jobs is None else self.jobs, self.scheduler)


def _run(suites: SuiteFlags, protocol: ProtocolFlags, extras: ExtraFlags, reading: LoadFlags) -> "Run":
    from wvbench.running.run import Run

    run = Run.of(suites.suite, protocol.over(None), **vars(extras))
    given = {name: value for name, value in vars(reading).items() if value is not None}
    return dataclasses.replace(run, suite_options=suites.options(), reading=given)


RunFlags = Annotated["Run", BuiltBy(_run)]
"""A command's parameter of this type stands for all the flags that make a `Run`."""


def split_setting(setting: str) -> tuple[str, str]:
    key, equals, value = setting.partition("=")
    if not equals:
        raise WvbenchError(f"{setting!r} must have the form NAME=VALUE")
    return key.strip(), value
