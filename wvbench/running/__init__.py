"""Scoring one model or many."""
