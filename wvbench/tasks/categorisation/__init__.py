"""Categorisation: do the words of one category fall into one cluster?"""
