import pytest
import torch
from torch.nn.functional import logsigmoid

from reference_models import CBOW, SkipGram
from reference_models.sampling import Tiles
from reference_models.tables import Bags

WORDS, DIM, WINDOW, NEGATIVE, WIDTH = 9, 4, 3, 5, 16
BAGS = [[word, 9 + word % 3, 9, 9][: 1 + word % 4] for word in range(WORDS)]  # shared and repeated rows


def textbook_loss(kind, inputs, outputs, tiles):
    """One pair at a time. Returns the summed loss and the number of predictions."""
    total = predictions = 0
    for targets, lines in zip(tiles.output_rows.tolist(), tiles.lines.tolist(), strict=True):
        words, negatives = targets[:WIDTH], targets[WIDTH:]

        def loss(hidden, word, negatives=negatives):
            noise = logsigmoid(-outputs[negatives] @ hidden).mean()
            return -logsigmoid(outputs[word] @ hidden) - NEGATIVE * noise

        for at, word in enumerate(words):
            # Each reach is equally likely, so list the neighbours once for each.
            near = [
                words[other]
                for reach in range(1, WINDOW + 1)
                for other in range(max(0, at - reach), min(WIDTH, at + reach + 1))
                if other != at and lines[other] == lines[at]
            ]
            if kind is SkipGram:
                total += sum(loss(inputs[word], other) for other in near) / WINDOW
                predictions += len(near) / WINDOW
            elif near:
                total += loss(inputs[near].mean(0), word)
                predictions += 1
    return total, predictions


@pytest.mark.parametrize("kind", [SkipGram, CBOW])
@pytest.mark.parametrize("with_bags", [False, True])
def test_gradients_match_autograd_on_the_textbook_loss(kind, with_bags):
    random = torch.Generator().manual_seed(1)
    offsets = torch.tensor([0, *map(len, BAGS)]).cumsum(0)
    bags = Bags(torch.tensor([row for bag in BAGS for row in bag]), offsets, 12) if with_bags else None
    model = kind(WORDS, DIM, WINDOW, NEGATIVE, bags).double()
    for table in model.parameters():
        table.data.normal_(generator=random)
    line_starts = torch.rand(3, WIDTH, generator=random) < 0.3
    tiles = Tiles(torch.randint(WORDS, (3, WIDTH + 8), generator=random), line_starts.cumsum(1))

    inputs = torch.stack([model.input[bag].mean(0) for bag in BAGS]) if with_bags else model.input
    loss, predictions = textbook_loss(kind, inputs, model.output, tiles)
    expected = torch.autograd.grad(loss, [model.input, model.output])
    by_hand = model.gradients(tiles, model.inputs(tiles), model.outputs(tiles))
    by_forward = torch.autograd.grad(model(tiles) * predictions, [model.input, model.output])

    assert model(tiles).item() == pytest.approx(loss.item() / predictions)
    for wanted, (rows, values), derived in zip(expected, by_hand, by_forward, strict=True):
        torch.testing.assert_close(
            torch.zeros_like(wanted).index_add(0, rows, values), wanted, atol=1e-5, rtol=0
        )
        torch.testing.assert_close(derived, wanted, atol=1e-5, rtol=0)


@pytest.mark.parametrize("kind", [SkipGram, CBOW])
def test_words_alone_on_their_lines_learn_nothing(kind):
    model = kind(WORDS, DIM)
    model.output.data += 1
    tiles = Tiles(torch.arange(WIDTH + 8)[None] % WORDS, torch.arange(WIDTH)[None])
    gradients = model.gradients(tiles, model.inputs(tiles), model.outputs(tiles))
    assert not any(values.any() for _, values in gradients)
