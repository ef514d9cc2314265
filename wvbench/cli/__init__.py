"""The `wvbench` command. Each module in `commands` is one subcommand, whose function is `run`."""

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
from wvbench.cli.logs import printing_logs
from wvbench.cli.streams import safe_stderr, safe_stdout
from wvbench.core.errors import (
    BatchError,
    WvbenchError,
    WvbenchWarning,
    blaming_the_machine,
    one_line_warning,
    printable,
)
from wvbench.core.garbage import collect_rarely
from wvbench.core.signals import ending_cleanly

BAD_INPUT, INTERNAL_ERROR = 2, 3


def build_app(wanted: str | None = None) -> typer.Typer:
    """Only the wanted command gets its options: building all of them, or rich's help, slows every start."""
    names = [module.name for module in pkgutil.iter_modules(commands.__path__)]
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode="rich" if wanted in names else None,
        context_settings={"help_option_names": ["--help", "-h"], "max_content_width": 110},
    )
    app.callback()(_root)
    for name in [wanted] if wanted in names else names:
        run = import_module(f"{commands.__name__}.{name}").run
        app.command(name, help=run.__doc__, short_help=run.__doc__.splitlines()[0])(
            expand_flags(run) if name == wanted else lambda: None
        )
    return app


def main(arguments: list[str] | None = None) -> None:
    if arguments is None:  # and so the process is ours
        collect_rarely()
    words = sys.argv[1:] if arguments is None else arguments
    command = next((word for word in words if not word.startswith("-")), None)
    with ending_cleanly(), safe_stderr(), warnings.catch_warnings(), printing_logs():
        warnings.simplefilter("default", WvbenchWarning)
        warnings.showwarning = one_line_warning
        try:
            with safe_stdout(), blaming_the_machine():
                # Only if it is left to read sys.argv itself does Click expand wildcards on Windows.
                build_app(command)(arguments, prog_name="wvbench")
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
