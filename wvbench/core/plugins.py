"""Formats and tasks that other packages add through entry points."""

from typing import Any

from wvbench.core.errors import warn


def load_plugins(group: str) -> dict[str, Any]:
    """By name. One that fails to import gives a warning, so that the others still work."""
    from importlib.metadata import entry_points

    found = {}
    for entry in entry_points(group=group):
        try:
            found[entry.name] = entry.load()
        except (Exception, SystemExit) as error:
            warn(f"the plugin {entry.name!r} of {group} is left out, as it failed to import: {error!r}")
    return found
