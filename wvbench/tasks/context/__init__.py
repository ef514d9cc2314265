"""Finding a hidden word from its neighbours in held-out text, which needs no labels."""
