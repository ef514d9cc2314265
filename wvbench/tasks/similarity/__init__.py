"""Word similarity."""
