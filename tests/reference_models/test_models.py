import heapq
import math
from collections import Counter

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn.functional import logsigmoid

from reference_models import Settings
from reference_models.models import MODELS
from reference_models.models.huffman import huffman_paths
from reference_models.models.objectives import HierarchicalSoftmax
from reference_models.tables import Bags

COUNTS = np.array([90, 50, 30, 20, 9, 8, 7, 6, 5])
WORDS, DIM, WINDOW, NEGATIVE = len(COUNTS), 4, 3, 5
BAGS = [[word, 9 + word % 3, 9, 9][: 1 + word % 4] for word in range(WORDS)]  # shared and repeated rows


def random_model(bags=None, **options):
    settings = Settings(dim=DIM, window=WINDOW, negative=NEGATIVE, sample=0, **options)
    model = MODELS[settings.model](COUNTS, settings, bags).double()
    for table in model.parameters():
        table[:, :DIM].normal_(generator=torch.Generator().manual_seed(table.numel() + int(table.any())))
    return model


def random_text(model):
    random, shape = torch.Generator().manual_seed(1), (2, model.block_width)
    line_starts = torch.rand(shape, generator=random) < 0.3
    return torch.randint(WORDS, shape, generator=random), line_starts.cumsum(1).double()


def by_hand(model, blocks):
    """The gradients of both whole tables."""
    with torch.no_grad():
        targets = model.targets(blocks)
        gradients = model.gradients(targets, model.inputs(targets), model.outputs(targets))
    tables = model.input, model.output
    return [
        torch.zeros_like(table).index_add(0, *rows) for table, rows in zip(tables, gradients, strict=True)
    ]


def paths_of(weights):
    nodes, turns, lengths = huffman_paths(np.array(weights, float))
    steps = iter(zip(nodes.tolist(), turns.tolist(), strict=True))
    return [[next(steps) for _ in range(length)] for length in lengths]


def prediction_loss(model, hidden, word, noise):
    if model.settings.objective == "hierarchical":
        path = paths_of(COUNTS)[word]
        return -sum(logsigmoid((1 if right else -1) * model.output[node] @ hidden) for node, right in path)
    importance = torch.from_numpy((COUNTS**0.75 / (COUNTS**0.75).sum()) / (COUNTS / COUNTS.sum()))
    noise_loss = -(importance[noise] * logsigmoid(-model.output[noise] @ hidden)).mean()
    return -logsigmoid(model.output[word] @ hidden) + NEGATIVE * noise_loss


def textbook_loss(model, inputs, blocks):
    """One pair at a time. Returns the summed loss and the number of predictions."""
    tiles, line_numbers = (values.view(-1, model.tile_width).tolist() for values in blocks)
    total = predictions = 0
    for number, (words, lines) in enumerate(zip(tiles, line_numbers, strict=True)):
        in_block = model.block_width // model.tile_width
        others = [other for other in range(len(tiles)) if other // in_block == number // in_block]
        for at, word in enumerate(words):
            noise = [tiles[other][at] for other in others if other != number]
            # Each reach is equally likely, so list the neighbours once for each.
            near = [
                words[other]
                for reach in range(1, WINDOW + 1)
                for other in range(max(0, at - reach), min(len(words), at + reach + 1))
                if other != at and lines[other] == lines[at]
            ]
            if model.settings.model == "skipgram":
                total += sum(prediction_loss(model, inputs[word], other, noise) for other in near) / WINDOW
                predictions += len(near) / WINDOW
            elif near:
                total += prediction_loss(model, inputs[near].mean(0), word, noise)
                predictions += 1
    return total, predictions


@pytest.mark.parametrize("name", ["skipgram", "cbow"])
@pytest.mark.parametrize("objective", ["negative", "hierarchical"])
@pytest.mark.parametrize("with_bags", [False, True])
def test_word2vec_gradients_match_autograd_on_the_textbook_loss(monkeypatch, name, objective, with_bags):
    monkeypatch.setattr(HierarchicalSoftmax, "SPARE_SLOTS", 9.0)  # so that no path is cut short
    offsets = torch.tensor([0, *map(len, BAGS)]).cumsum(0)
    bags = Bags(torch.tensor([row for bag in BAGS for row in bag]), offsets, 12) if with_bags else None
    model = random_model(bags, model=name, objective=objective).requires_grad_()
    blocks = random_text(model)

    inputs = torch.stack([model.input[bag].mean(0) for bag in BAGS]) if with_bags else model.input
    loss, predictions = textbook_loss(model, inputs, blocks)
    expected = list(torch.autograd.grad(loss, [model.input, model.output]))
    by_forward = list(torch.autograd.grad(model(blocks) * predictions, [model.input, model.output]))

    assert model(blocks).item() == pytest.approx(loss.item() / predictions)
    torch.testing.assert_close(by_hand(model, blocks), expected, atol=1e-4, rtol=0)
    torch.testing.assert_close(by_forward, expected, atol=1e-4, rtol=0)


def test_glove_gradients_match_autograd_on_the_textbook_loss():
    model = random_model(model="glove", x_max=8)
    model.input[:, DIM], model.output[:, DIM + 1] = torch.linspace(-1, 1, WORDS), torch.linspace(2, 0, WORDS)
    cells = {(5, 0): 20.0, (5, 2): 0.25, (5, 5): 3.0, (7, 5): 1.0}
    words, counts = torch.tensor([[5], [7]]).repeat(1, model.block_width), torch.zeros(2, model.block_width)
    words[0, 1:4], counts[0, 1:4] = torch.tensor([0, 2, 5]), torch.tensor([20, 0.25, 3])
    words[1, 1], counts[1, 1] = 5, 1

    model.requires_grad_()
    loss = total_weight = 0
    for (row, column), count in (cells | {pair[::-1]: count for pair, count in cells.items()}).items():
        word, context = model.input[row], model.output[column]
        error = word[:DIM] @ context[:DIM] + word[DIM] + context[DIM + 1] - math.log(count)
        weight = min(1, count / 8) ** 0.75
        loss, total_weight = loss + weight * error**2 / 2, total_weight + weight
    expected = list(torch.autograd.grad(loss, [model.input, model.output]))

    assert model((words, counts.double())).item() == pytest.approx(loss.item() / total_weight)
    torch.testing.assert_close(by_hand(model, (words, counts.double())), expected)


@pytest.mark.parametrize("name", ["skipgram", "cbow"])
@pytest.mark.parametrize("objective", ["negative", "hierarchical"])
def test_words_alone_on_their_lines_learn_nothing(name, objective):
    model = random_model(model=name, objective=objective)
    words, _ = random_text(model)
    lines = torch.arange(words.numel()).view_as(words).double()
    assert not any(gradient.any() for gradient in by_hand(model, (words, lines)))


def test_a_tile_of_rare_words_keeps_the_paths_that_fit():
    model = random_model(objective="hierarchical")
    words = torch.full((1, model.block_width), WORDS - 1)
    targets = model.targets((words, torch.zeros_like(words).double()))
    turns = targets.terms[0].labels[0, 0].flatten().tolist()
    steps = list(zip(targets.output_rows[0, 0].tolist(), turns, strict=True))
    whole = paths_of(COUNTS)[-1] * model.tile_width
    assert 0 < len(steps) < len(whole)
    assert steps == whole[: len(steps)]


def test_a_frequent_node_is_thinned_as_a_word_is_whichever_turn_is_taken(monkeypatch):
    monkeypatch.setattr(HierarchicalSoftmax, "SPARE_SLOTS", 9.0)
    counts, sample = np.arange(1999, 999, -1), 0.01  # no word is frequent enough to be thinned itself
    model = MODELS["cbow"](counts, Settings(model="cbow", objective="hierarchical", sample=sample))
    paths, shares = paths_of(counts), Counter()
    for path, count in zip(paths, counts, strict=True):
        shares.update({node: count / counts.sum() for node, _ in path})
    for word in 0, 500, 999:
        words = torch.full((1, model.block_width), word)
        targets = model.targets((words, torch.zeros_like(words).float()))
        (term,) = targets.terms
        is_used = term.weights.sum(-1) > 0
        asked = Counter(
            zip(targets.output_rows[is_used].tolist(), term.labels[is_used][:, 0].tolist(), strict=True)
        )
        chances = {step: min(1, (rarity := sample / shares[step[0]]) ** 0.5 + rarity) for step in paths[word]}
        assert min(chances.values()) < 0.2
        kept = {step: times / model.block_width for step, times in asked.items()}
        assert kept == pytest.approx(chances, abs=1 / HierarchicalSoftmax.DRAWS)


@pytest.mark.parametrize("options", [{}, {"model": "cbow"}, {"objective": "hierarchical"}])
def test_split_targets_give_the_gradients_of_their_own_blocks(options):
    model = random_model(**options)
    blocks = random_text(model)
    for number, part in enumerate(model.targets(blocks).split([1, 1])):
        alone = model.targets(tuple(values[number : number + 1] for values in blocks))
        found, expected = (
            model.gradients(own, model.inputs(own), model.outputs(own)) for own in (part, alone)
        )
        torch.testing.assert_close(found, expected)


@given(st.lists(st.integers(1, 1000), min_size=2, max_size=40))
def test_huffman_paths_are_a_shortest_prefix_code(weights):
    paths = paths_of(weights)
    heap, least_cost = sorted(weights), 0
    while len(heap) > 1:
        heapq.heappush(heap, joined := heapq.heappop(heap) + heapq.heappop(heap))
        least_cost += joined
    assert sum(weight * len(path) for weight, path in zip(weights, paths, strict=True)) == least_cost

    codes = [tuple(turn for _, turn in path) for path in paths]
    node_at = {
        (code[:depth], node)
        for code, path in zip(codes, paths, strict=True)
        for depth, (node, _) in enumerate(path)
    }
    assert sorted(node for _, node in node_at) == list(range(len(weights) - 1))
    assert len({*codes, *(prefix for prefix, _ in node_at)}) == 2 * len(weights) - 1
