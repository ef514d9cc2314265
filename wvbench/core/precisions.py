"""The ways to store a smaller table. They stand apart so that `--help` need not import NumPy."""

from typing import Literal

Precision = Literal["float32", "float16", "int8", "int4", "int1"]
Reduction = Literal["pca", "truncate"]
