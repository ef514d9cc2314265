"""One thin module a subcommand. Import heavy modules inside `run`, so that `--help` stays quick."""
