from typing import Annotated

import typer


def run(
    suites: Annotated[
        list[str] | None,
        typer.Argument(help="Suites, groups or suite TOMLs; by default, all.", show_default=False),
    ] = None,
) -> None:
    """Download suites ahead of time, to use them offline."""
    from wvbench.catalog import define
    from wvbench.catalog.datasets import read_dataset
    from wvbench.catalog.downloads import Fetcher, UnavailableError
    from wvbench.core.errors import BatchError, printable

    chosen = {suite.name: suite for wanted in suites or ["all"] for suite in define(wanted, {})}
    fetcher, problems = Fetcher(), []
    for name, suite in chosen.items():
        try:
            if suite.dataset:
                read_dataset(suite)
            folders = dict.fromkeys(str(path.parent) for path in fetcher.paths(suite))
        except UnavailableError as error:
            problems.append(f"{name}: {error}")
        else:
            print(printable(f"{name}: ready in {', '.join(folders) or 'the Hugging Face cache'}"))
    if problems:
        raise BatchError(problems)
