def run() -> None:
    """List the built-in suites and their groups."""
    from wvbench.catalog import built_in, groups
    from wvbench.render.blocks import Line, Table
    from wvbench.render.terminal import show

    rows = [
        [
            name,
            suite.task or "",
            "download" if suite.files[0].url else "bundled",
            suite.title,
            suite.citation,
            suite.licence,
        ]
        for name, suite in built_in().items()
    ]
    rows.sort(key=lambda row: row[2] != "bundled")
    show([Table("", ["suite", "task", "data", "title", "credit", "licence"], rows), Line()])
    for group, members in groups().items():
        show([Line(f"--suite {group}: {'every suite' if group == 'all' else ' '.join(members)}")])
