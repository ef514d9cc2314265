"""Vectors for unseen words, composed from character n-grams or a tokenizer's tokens."""

from wvbench.subwords.ngrams import ngram_buckets

__all__ = ["ngram_buckets"]
