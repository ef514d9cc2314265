import gzip
import json
import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

import wvbench
from wvbench.formats import registry

EXAMPLE = Path(__file__).parents[2] / "examples" / "format-plugin"


@pytest.mark.skipif(not (find_spec("pip") and find_spec("hatchling")), reason="needs pip and hatchling")
def test_the_example_plugin_once_installed(table, tmp_path, write, check, refused):
    records = "".join(json.dumps({"word": word, "vector": table[word].tolist()}) + "\n" for word in table)
    path = write("vectors.jsonl.gz", gzip.compress(records.encode()))
    offline = ["--no-build-isolation", "--no-index", "--disable-pip-version-check"]
    subprocess.run(
        [sys.executable, "-m", "pip", "install", *offline, "-t", tmp_path / "site", EXAMPLE], check=True
    )
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path / "site"), *sys.path])}
    subprocess.run(
        [sys.executable, "-m", "wvbench", "convert", path, tmp_path / "v.npz"], env=environment, check=True
    )
    check(tmp_path / "v.npz")


@pytest.mark.parametrize(
    ("code", "message"),
    [("import absent_module", "failed to import"), ("def matches(source): 1 / 0", "failed while looking")],
)
def test_a_broken_plugin_breaks_nothing_else(code, message, glove, write, monkeypatch, request, check):
    module = f"plugin_{len(code)}"
    write("site/broken-1.dist-info/METADATA", "Name: broken\nVersion: 1\n")
    write("site/broken-1.dist-info/entry_points.txt", f"[wvbench.formats]\nbroken = {module}\n")
    monkeypatch.syspath_prepend(write(f"site/{module}.py", code).parent)
    registry.plugins.cache_clear()
    request.addfinalizer(registry.plugins.cache_clear)
    with pytest.warns(wvbench.WvbenchWarning, match=f"'broken'.*{message}"):
        check(write("vectors.txt", glove))
