"""Where torch runs."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from threadpoolctl import threadpool_limits
from torch import Tensor

from wvbench.core.errors import WvbenchError, unknown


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
        with threadpool_limits(1, user_api="blas"):
            yield
    finally:
        torch.set_num_threads(before)


def product(left: Tensor, right: Tensor) -> Tensor:
    """`left @ right`, without autograd. On a CPU it is NumPy's, whose BLAS is twice as fast on AMD."""
    return torch.from_numpy(left.detach().numpy() @ right.detach().numpy()) if left.is_cpu else left @ right
