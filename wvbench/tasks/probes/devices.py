"""Where torch runs."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from wvbench.errors import WvbenchError, unknown


def torch_device(name: str) -> torch.device:
    if not re.fullmatch(r"cpu|cuda(:(0|[1-9][0-9]?))?", name):
        raise unknown("device", name, ["cpu", "cuda", "cuda:N"])
    device = torch.device(name)
    if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
        raise WvbenchError(f"torch finds no GPU {name!r} on this machine; use --device cpu")
    return device


@contextmanager
def one_torch_thread() -> Iterator[None]:
    """For callers that give each of their own threads a whole job."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)
