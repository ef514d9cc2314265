"""The `wvbench` command. Each module in `commands` is one subcommand, whose function is `run`."""

import io
import pkgutil
import sys
import traceback
import warnings
from importlib import import_module
from typing import Annotated

import typer

from wvbench import __version__
from wvbench.cli import commands
from wvbench.cli.flags import expand_flags
from wvbench.errors import BatchError, WvbenchError, WvbenchWarning, one_line_warning
from wvbench.render.text import printable

BAD_INPUT, INTERNAL_ERROR = 2, 3


def build_app() -> typer.Typer:
    app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
    app.callback()(_root)
    for module in pkgutil.iter_modules(commands.__path__):
        run = import_module(f"{commands.__name__}.{module.name}").run
        app.command(module.name)(expand_flags(run))
    return app


def main(arguments: list[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a word that the console cannot show is no crash
    with warnings.catch_warnings():
        warnings.simplefilter("default", WvbenchWarning)
        warnings.showwarning = one_line_warning
        try:
            build_app()(arguments, prog_name="wvbench")
        except WvbenchError as error:
            for problem in error.problems if isinstance(error, BatchError) else [error]:
                print(f"error: {printable(str(problem))}", file=sys.stderr)
            sys.exit(BAD_INPUT)
        except Exception:  # Python's own status for a crash is 1, which would read as a failed gate
            traceback.print_exc()
            print("internal error: this is a fault in wvbench, not in your input", file=sys.stderr)
            sys.exit(INTERNAL_ERROR)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"wvbench {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Score, compare, gate and diagnose static word vectors. Start with `wvbench demo`."""
