import numpy as np
import pytest

import wvbench
from wvbench.formats import save


@pytest.mark.filterwarnings("ignore::wvbench.WvbenchWarning")
@pytest.mark.parametrize("extension", ["txt", "bin", "npz", "parquet", "tsv", "txt.gz"])
def test_damage_gives_vectors_or_one_line(extension, table, tmp_path):
    save(table, path := tmp_path / f"v.{extension}")
    original, random, messages = path.read_bytes(), np.random.default_rng(0), []
    for _ in range(80):
        content = bytearray(original[: random.integers(len(original))] if random.random() < 0.3 else original)
        for at in random.integers(len(original), size=3):
            content[at : at + 1] = random.bytes(1)
        path.write_bytes(content)
        try:
            assert np.isfinite(wvbench.load(path).matrix).all()
        except wvbench.WvbenchError as error:
            messages.append(str(error))
    assert messages
    assert all(message.startswith(f"{path}: ") and "\n" not in message for message in messages)
