import json
import shlex
from pathlib import Path
from typing import Annotated, Any

import typer

from wvbench.cli.flags import Force, split_setting
from wvbench.cli.protocol import LookupFlags
from wvbench.cli.scoring import HeldoutFlags, SuiteFlags, WorkerFlags
from wvbench.cli.training import CorpusArgument, CorpusFlags, ModelFlags
from wvbench.core.choices import flag
from wvbench.core.errors import BatchError, printable


def run(
    corpus: CorpusArgument,
    grid: Annotated[
        list[str], typer.Option(help="A setting and its values. Repeat for more.", metavar="NAME=A,B")
    ],
    out: Annotated[
        Path, typer.Option(help="The folder for results. A rerun does only the rest.", metavar="DIR")
    ],
    model: ModelFlags,
    preparation: CorpusFlags,
    suites: SuiteFlags,
    heldout: HeldoutFlags,
    protocol: LookupFlags,
    workers: WorkerFlags,
    seeds: Annotated[int, typer.Option(help="Runs of each setting.")] = 3,
    select: Annotated[
        list[str] | None,
        typer.Option(help="A suite that chooses the winner.", metavar="SUITE", show_default="heldout or men"),
    ] = None,
    force: Force = False,
) -> None:
    """Train and score a grid of settings, one on each core, and name the best."""
    from reference_models.sweeping import sweep
    from wvbench.render.terminal import show
    from wvbench.tasks.context.suite import HELDOUT
    from wvbench.tasks.loading import LoadedSuite, SuiteLike, load_suites

    def loaded(names: list[str] | None, known: set[str]) -> list[SuiteLike]:
        """Files are read here, with their --suite-option. `sweep` finds the known names itself."""
        others = [name for name in names or [] if name not in known]
        read = load_suites(others, **suites.options()) if others else []
        return [*read, *(name for name in names or [] if name in known)]

    scored = loaded(suites.suite, {HELDOUT})
    names = {suite.name for suite in scored if isinstance(suite, LoadedSuite)}
    fixed = vars(model) | vars(preparation)
    values: dict[str, list[Any]] = {}
    for name, listed in map(split_setting, grid):
        values.setdefault(name.replace("-", "_"), []).extend(map(_value, listed.split(",")))
    outcome = sweep(
        corpus,
        values,
        out,
        seeds=seeds,
        suites=scored,
        select=loaded(select, {HELDOUT, *names}),
        heldout=heldout.heldout,
        heldout_reading=heldout.reading(),
        protocol=protocol.build(),
        force=force,
        **vars(workers),
        **fixed,
    )
    show(outcome.view())
    print(printable(f"Score against each setting: {out / 'chart.svg'}"))
    if outcome.winner:
        print("Train it in full with:")
        print(printable(_train_command(corpus, fixed | outcome.winner.settings | {"fraction": 1.0})))
    if outcome.problems:
        raise BatchError(outcome.problems)


def _value(text: str) -> Any:
    try:
        return json.loads(text.lower())
    except ValueError:
        return text.strip()


def _train_command(corpus: list[str], settings: dict[str, Any]) -> str:
    usual = vars(ModelFlags()) | vars(CorpusFlags())
    flags = [flag(name, value) for name, value in settings.items() if value != usual[name]]
    output = "winner" if settings["subword"] not in ("none", "ngram") else "winner.bin"
    return " ".join([shlex.join(["wvbench", "train", *corpus, "-o", output]), *flags])
