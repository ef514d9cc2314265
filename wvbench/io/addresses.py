"""How a user writes where a model is: a path or a name with a scheme, perhaps after NAME=."""

import os
import re
from pathlib import Path

HUB, BASELINE, ENCODER = SCHEMES = "hf:", "baseline:", "encoder:"


def local_path(address: str, start: Path = Path()) -> Path | None:
    """The file or folder that an address names, if it is one on this machine."""
    path = start / os.path.expanduser(address.removeprefix(ENCODER))  # noqa: PTH111 (pathlib's can raise)
    return path if address and "\0" not in address and os.access(path, os.F_OK) else None


def split_name(argument: str) -> tuple[str | None, str]:
    """The two parts of NAME=PATH. A path that exists is never split, and either part may hold an = sign."""
    if not _is_address(argument):
        for sign in re.finditer("=", argument):
            name, address = argument[: sign.start()].strip(), argument[sign.end() :]
            if name and _is_address(address):
                return name, os.path.expanduser(address)  # noqa: PTH111 (not every shell does, after an =)
    return None, argument


def _is_address(text: str) -> bool:
    return text.startswith(SCHEMES) or local_path(text) is not None
