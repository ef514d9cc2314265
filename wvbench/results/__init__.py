"""One model's scores, the file that holds them, and its migrations."""

from wvbench.results.result import ModelInfo, Result

__all__ = ["ModelInfo", "Result"]
