def run() -> None:
    """List the built-in suites and their groups."""
    from wvbench.catalog import built_in, groups
    from wvbench.render.terminal import plain, show, table

    rows = [
        [
            name,
            suite.task,
            "download" if suite.files[0].url else "bundled",
            suite.title,
            suite.citation,
            suite.licence,
        ]
        for name, suite in built_in().items()
    ]
    show(
        table(
            ["suite", "task", "data", "title", "credit", "licence"],
            sorted(rows, key=lambda row: row[2] != "bundled"),
        )
    )
    print()
    for group, members in groups().items():
        show(plain(f"--suite {group}: {'every suite' if group == 'all' else ' '.join(members)}"))
