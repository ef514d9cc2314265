"""The flags of every command that scores vectors."""

import dataclasses
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from wvbench.cli.flags import BuiltBy, in_panel, split_setting
from wvbench.cli.loading import LoadFlags
from wvbench.cli.protocol import ProtocolFlags
from wvbench.core.errors import WvbenchError

if TYPE_CHECKING:
    from wvbench.running.run import Run
    from wvbench.running.workers import Workers
    from wvbench.tasks.loading import LoadedSuite


_suites = in_panel("Suites", show_default=False)
_heldout = in_panel("Held-out text", show_default=False)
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
class HeldoutFlags:
    heldout: Annotated[
        list[str] | None,
        _heldout("Add a suite from your own text or id sequences, left out of training.", metavar="FILE"),
    ] = None
    heldout_column: Annotated[str | None, _heldout("Its column, in a table.", metavar="NAME")] = None
    heldout_encoding: Annotated[str | None, _heldout("Its encoding, if not UTF-8.", metavar="NAME")] = None
    heldout_split: Annotated[str | None, _heldout("Its split, in a data set.", metavar="NAME")] = None
    heldout_subset: Annotated[str | None, _heldout("A Hub data set's configuration.", metavar="NAME")] = None

    def reading(self) -> dict[str, Any]:
        """The options of `load_heldout` that were given."""
        given = {name: value for name, value in vars(self).items() if value and name != "heldout"}
        if given and not self.heldout:
            raise WvbenchError(f"--{min(given).replace('_', '-')} needs --heldout FILE")
        return {name.removeprefix("heldout_"): value for name, value in given.items()}

    def load(self) -> "LoadedSuite | None":
        from wvbench.tasks.context.suite import load_heldout

        reading = self.reading()
        return load_heldout(self.heldout, **reading) if self.heldout else None


@dataclass(frozen=True)
class ExtraFlags:
    analogy_method: Annotated[
        list[str] | None,
        _suites("Also answer analogies in this way. Repeat for both.", metavar="3cosavg|lrcos"),
    ] = None
    finetune: Annotated[
        bool, _probes("Also report probes that train the vectors they use.", "--finetune")
    ] = False
    reference: Annotated[str | None, _probes("A mature model, as the upper mark.", metavar="VECTORS")] = None
    device: Annotated[str, _probes("Where probes train and encoders run: cpu, the default, or cuda.")] = "cpu"


@dataclass(frozen=True)
class WorkerFlags:
    jobs: Annotated[int | None, _workers("How many models at once.", "--jobs", "-j", metavar="N")] = None
    scheduler: Annotated[str | None, _workers("A Dask cluster with shared storage.", metavar="ADDRESS")] = (
        None
    )

    def build(self) -> "Workers":
        from wvbench.running.workers import Workers

        return Workers(1 if self.jobs is None else self.jobs, self.scheduler)


def _run(
    suites: SuiteFlags, heldout: HeldoutFlags, protocol: ProtocolFlags, extras: ExtraFlags, reading: LoadFlags
) -> "Run":
    from wvbench.running.run import Run

    run = Run.of(
        suites.suite,
        protocol.over(None),
        extras.reference,
        analogy_methods=extras.analogy_method or (),
        heldout=heldout.load(),
        finetune=extras.finetune,
        device=extras.device,
    )
    given = {name: value for name, value in vars(reading).items() if value is not None}
    return dataclasses.replace(run, suite_options=suites.options(), reading=given)


RunFlags = Annotated["Run", BuiltBy(_run)]
"""A command's parameter of this type stands for all the flags that make a `Run`."""
