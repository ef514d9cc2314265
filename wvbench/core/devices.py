"""Where torch runs."""

import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from threading import RLock

import numpy as np
import torch
from threadpoolctl import threadpool_limits
from torch import Tensor

from wvbench.core.errors import WvbenchError, unknown

_gpu_lock = RLock()


def torch_device(name: str) -> torch.device:
    if not re.fullmatch(r"cpu|cuda(:(0|[1-9][0-9]?))?", name):
        raise unknown("device", name, ["cpu", "cuda", "cuda:N"])
    device = torch.device(name)
    # `device_count` alone also counts a card whose driver cannot start.
    if device.type == "cuda" and not (
        torch.cuda.is_available() and (device.index or 0) < torch.cuda.device_count()
    ):
        raise WvbenchError(f"torch finds no GPU {name!r} that it can use on this machine; use --device cpu")
    return device


def exclusive_use(device: torch.device) -> AbstractContextManager[object]:
    """Make threads take turns at training on a GPU, since torch captures only one CUDA graph at a time."""
    return _gpu_lock if device.type == "cuda" else nullcontext()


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


def product(left: Tensor, right: Tensor, out: Tensor | None = None) -> Tensor:
    """`left @ right`, without autograd. On a CPU it is NumPy's, whose BLAS is twice as fast on AMD."""
    if not left.is_cpu:
        return left @ right if out is None else out.copy_(left @ right)
    target = None if out is None else out.numpy()
    with np.errstate(all="ignore"):  # as torch does; callers notice what is not finite
        found = np.matmul(left.numpy(force=True), right.numpy(force=True), out=target)
    return torch.from_numpy(found) if out is None else out
