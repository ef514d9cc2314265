"""Downstream probes: small classifiers in which only the word vectors differ."""
