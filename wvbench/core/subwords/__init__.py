"""Vectors for unseen words, composed from character n-grams or a tokenizer's tokens."""

from wvbench.core.subwords.ngrams import ngram_buckets

__all__ = ["ngram_buckets"]
