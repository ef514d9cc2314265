"""A damaged result is refused as it is loaded, or else can be used. It is never a fault in wvbench."""

import copy
import json
import random
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

import wvbench
from wvbench import Result, WvbenchError
from wvbench.tasks import packing

pytestmark = pytest.mark.filterwarnings("ignore")
WHOLE = Result.load(Path(__file__).with_name("schema-1.json"))


def places(value, place=()):
    children = (
        value.items() if isinstance(value, dict) else enumerate(value[:1]) if isinstance(value, list) else ()
    )
    for key, child in children:
        yield (*place, key), child
        yield from places(child, (*place, key))


def spoilt(value):
    if isinstance(value, str) and "]:" in value:
        column = packing.unpack(value)
        changed = [
            column[:1],
            column[..., :0],
            column[..., None],
            np.zeros_like(column),
            np.full_like(column, 99),
        ]
        return [None, *map(packing.pack, changed)]
    by_type = {int: [-1, 10**400], float: [1e308, -5.0], str: ["", "\ud800"], list: [[]], dict: [{}]}
    return [None, *by_type.get(type(value), [])]


@pytest.mark.parametrize("suite", WHOLE.suites)
def test_any_one_damaged_field(suite, tmp_path):
    whole = WHOLE.only([suite])
    saved, path, refused = whole.to_dict(), tmp_path / "damaged.json", 0
    damages = [(place, value) for place, old in places(saved) for value in spoilt(old)]
    for (*parents, key), value in random.Random(0).sample(damages, 120):
        record = parent = copy.deepcopy(saved)
        for name in parents:
            parent = parent[name]
        parent[key] = value
        path.write_text(json.dumps(record))
        try:
            result = Result.load(path)
        except WvbenchError:
            refused += 1
            continue
        result.save(path)
        with suppress(WvbenchError):
            list(wvbench.compare([result, whole]).view())
        with suppress(WvbenchError):
            wvbench.gate(result, baseline=whole)
    assert 30 < refused < 120


def test_an_impossible_coverage_is_named(tmp_path):
    saved = WHOLE.to_dict()
    saved["suites"]["rg65"]["coverage"] = 1e308
    (path := tmp_path / "result.json").write_text(json.dumps(saved))
    with pytest.raises(WvbenchError, match="a damaged result: rg65: its coverage is impossible"):
        Result.load(path)


def test_the_columns_of_a_file_share_one_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(packing, "MAX_UNPACKED_BYTES", 5000)
    monkeypatch.setattr(packing, "MAX_GROWTH", 0)
    saved = WHOLE.only(["rg65"]).to_dict()
    (path := tmp_path / "results.json").write_text(json.dumps([saved] * 2))
    assert len(Result.load_all(path)) == 2
    path.write_text(json.dumps([saved] * 9))
    with pytest.raises(WvbenchError, match="over the limit"):
        Result.load_all(path)
