"""Vectors, the protocol, the lookup and the arithmetic that everything else builds on."""
