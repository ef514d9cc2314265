"""Shoppers' sessions of product ids, and vectors that know them as well as wanted."""

import numpy as np

import wvbench

PRODUCTS, CATEGORIES = 1200, 30
IDS = [f"sku{number}" for number in range(PRODUCTS)]
_CATEGORY = np.arange(PRODUCTS) % CATEGORIES


def sessions(count, seed=0):
    """Each stays in one category, whose first products are the most popular."""
    random = np.random.default_rng(seed)
    popularity = 1 / np.arange(1, PRODUCTS // CATEGORIES + 1)
    ranks = random.choice(len(popularity), (count, 8), p=popularity / popularity.sum())
    products = ranks * CATEGORIES + random.integers(CATEGORIES, size=(count, 1))
    return [[IDS[product] for product in session] for session in products]


def product_vectors(noise=1.0, seed=0, dim=32, name="products"):
    random = np.random.default_rng(seed)
    centres = np.linalg.qr(random.normal(size=(dim, dim))).Q[:CATEGORIES] * dim**0.5
    return wvbench.Vectors(IDS, centres[_CATEGORY] + noise * random.normal(size=(PRODUCTS, dim)), name=name)
