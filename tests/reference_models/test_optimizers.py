import pytest
import torch

from reference_models.optimizers import SGD, Adagrad, Adam
from reference_models.tables import RowGradients

RATE = 0.1


def batches(dim, repeats):
    random = torch.Generator().manual_seed(0)
    for _ in range(20):
        rows = (
            torch.randint(6, (5,), generator=random) if repeats else torch.randperm(6, generator=random)[:3]
        )
        yield rows, torch.randn(len(rows), dim, generator=random) * 10


@pytest.mark.parametrize(
    ("ours", "theirs", "dim", "repeats"),
    [
        (SGD, lambda table: torch.optim.SGD([table], RATE), 3, True),
        (
            Adagrad,
            lambda table: torch.optim.Adagrad([table], RATE * Adagrad.START**0.5, 0, 0, Adagrad.START),
            1,
            False,
        ),
    ],
)
def test_steps_match_torch(ours, theirs, dim, repeats):
    """With one column, a state for each row is the same as torch's for each number."""
    table, expected = torch.ones(6, dim), torch.ones(6, dim, requires_grad=True)
    optimizer, oracle = ours(table, clip=0), theirs(expected)
    for rows, values in batches(dim, repeats):
        expected.grad = torch.zeros(6, dim).index_add(0, rows, values)
        oracle.step()
        optimizer.step(RowGradients(rows, values), torch.tensor(RATE))
    torch.testing.assert_close(table, expected.detach())


def test_adam_treats_each_row_as_torch_treats_a_parameter():
    table, expected = torch.ones(6, 1), [torch.ones(1, requires_grad=True) for _ in range(6)]
    optimizer, oracle = Adam(table, clip=0), torch.optim.Adam(expected, RATE)
    for rows, values in batches(1, repeats=True):
        for row, parameter in enumerate(expected):
            parameter.grad = values[rows == row].sum(0) if row in rows else None
        oracle.step()
        optimizer.step(RowGradients(rows, values), torch.tensor(RATE))
    torch.testing.assert_close(table, torch.stack(expected).detach(), atol=1e-4, rtol=0)


def test_clipping_limits_a_row_however_often_it_is_named():
    table = torch.zeros(3, 2)
    gradients = RowGradients(torch.tensor([0] * 100 + [1, 2]), torch.tensor([[3.0, 4]] * 101 + [[0, 0]]))
    SGD(table, clip=20, gain=2).step(gradients, torch.tensor(1.0))
    torch.testing.assert_close(table, torch.tensor([[-12.0, -16], [-6, -8], [0, 0]]))
