"""The tasks that score vectors on a suite."""
