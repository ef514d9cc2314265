"""Vectors for unseen words, composed from character n-grams or a tokenizer's tokens."""
