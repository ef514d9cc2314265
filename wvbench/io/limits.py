"""The sizes past which a file is refused before anything is allocated for it."""

from wvbench.core.errors import WvbenchError

MAX_DIM = 65_536
MAX_ROWS = 200_000_000
MAX_LINE_BYTES = 4 << 20
MAX_WORD_BYTES = 64 << 10
MAX_MEMBERS = 10_000
MAX_NESTING = 5


def check_shape(rows: int, dim: int) -> None:
    if not 0 < dim <= MAX_DIM:
        raise WvbenchError(f"the dimension is given as {dim:,}, but it must be from 1 to {MAX_DIM:,}")
    if not 0 <= rows <= MAX_ROWS:
        raise WvbenchError(f"the row count is given as {rows:,}, but it must be from 0 to {MAX_ROWS:,}")


def truncated(detail: str) -> WvbenchError:
    return WvbenchError(f"the file is truncated: {detail}")
