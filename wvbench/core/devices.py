"""Where torch runs."""

import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache
from threading import Lock, RLock

import torch
from threadpoolctl import threadpool_info, threadpool_limits
from torch import Tensor

from wvbench.core.errors import WvbenchError, unknown

_gpu_lock, _precision_lock = RLock(), Lock()
_earlier_precisions: list[str] = []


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


def product(left: Tensor, right: Tensor) -> Tensor:
    """`left @ right`, without autograd. On a CPU it is NumPy's, whose BLAS is twice as fast on AMD."""
    return torch.from_numpy(left.detach().numpy() @ right.detach().numpy()) if left.is_cpu else left @ right


def block_product(left: Tensor, right: Tensor) -> Tensor:
    """`left @ right` for many small matrices. Call it inside `fast_block_products`."""
    return torch.bmm(left, right) if _onednn_is_faster() else product(left, right)


@contextmanager
def fast_block_products() -> Iterator[None]:
    """Where oneDNN is faster, let torch use it. torch does so only when it is allowed to round to bf16."""
    if not _onednn_is_faster():
        yield
        return
    matmul = torch.backends.mkldnn.matmul  # type: ignore[attr-defined]
    with _precision_lock:  # the setting is global, so only the last thread to leave restores the first's
        _earlier_precisions.append(matmul.fp32_precision)
        matmul.fp32_precision = "bf16"
    try:
        yield
    finally:
        with _precision_lock:
            matmul.fp32_precision = _earlier_precisions.pop()


@cache
def _onednn_is_faster() -> bool:
    """Whether the CPU has AVX-512, but NumPy's OpenBLAS runs its older AVX2 kernels."""
    return (
        hasattr(torch.backends.mkldnn, "matmul")  # from torch 2.9
        and torch.backends.cpu.get_cpu_capability() == "AVX512"
        and any(library.get("architecture") in ("Haswell", "Zen") for library in threadpool_info())
    )
