from typing import Annotated

import typer


def run(
    language: Annotated[
        str | None, typer.Option(help="Only this language, such as de.", metavar="CODE")
    ] = None,
    task: Annotated[str | None, typer.Option(help="Only this task, such as analogy.", metavar="NAME")] = None,
) -> None:
    """List the built-in suites and their groups."""
    from wvbench.catalog import built_in, groups
    from wvbench.core.errors import unknown
    from wvbench.render.blocks import Line, Table
    from wvbench.render.terminal import show
    from wvbench.tasks.registry import names

    suites = sorted(built_in().values(), key=lambda suite: bool(suite.files[0].url))
    if language:
        if language.lower() not in (languages := sorted({suite.language for suite in suites})):
            raise unknown("language", language, languages)
        suites = [suite for suite in suites if suite.language == language.lower()]
    if task:
        if task not in names():
            raise unknown("task", task, names())
        suites = [suite for suite in suites if suite.task == task]
    if not suites:
        show([Line("No such suite is built in. Pass a file of your own to --suite.")])
        return

    rows = [
        [
            suite.name,
            suite.task or "",
            suite.language,
            "download" if suite.files[0].url else "bundled",
            suite.title,
            suite.citation,
            suite.licence,
        ]
        for suite in suites
    ]
    show([Table("", ["suite", "task", "language", "data", "title", "credit", "licence"], rows), Line()])
    listed = {suite.name for suite in suites}
    for group, members in sorted(groups().items()):
        if listed.issuperset(members):
            show([Line(f"--suite {group}: {'every suite' if group == 'all' else ' '.join(members)}")])
