"""NumPy's .npy, with a word list beside it."""

from wvbench.core.errors import WvbenchError
from wvbench.core.vectors import Vectors
from wvbench.formats import npy_arrays, unpickling
from wvbench.formats.options import Options
from wvbench.formats.pairing import pair_up
from wvbench.formats.tensors import Tensor
from wvbench.io.source import Source


def matches(source: Source) -> bool:
    return source.head.startswith(npy_arrays.MAGIC) and not npy_arrays.holds_words(source)


def read(source: Source, options: Options) -> Vectors:
    layout = npy_arrays.header(source)
    if layout.dtype.kind == "O" and not layout.shape:  # np.save of a dict
        (content,) = unpickling.objects(npy_arrays.read_object(source))
        return pair_up(source, options, *unpickling.arrays_in(content))
    if len(layout.shape) != 2:
        raise WvbenchError(f"its array has shape {layout.shape}, not words x dimensions")
    matrix = Tensor(layout.shape, lambda: npy_arrays.read_matrix(source))
    return pair_up(source, options, {source.name: matrix})
