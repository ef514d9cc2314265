"""Retrieval: does a query find its relevant items among its nearest neighbours?"""
