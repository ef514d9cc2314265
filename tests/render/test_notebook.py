from pathlib import Path

import pytest

NOTEBOOK = Path(__file__).parents[2] / "examples" / "notebook.ipynb"


def test_every_cell_of_the_example_shows_html(tmp_path):
    nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
    pytest.importorskip("ipykernel")
    notebook = nbformat.read(NOTEBOOK, 4)
    nbclient.execute(notebook, cwd=tmp_path, timeout=300)
    shown = [cell.outputs[-1].data["text/html"] for cell in notebook.cells if cell.cell_type == "code"]
    result, comparison, gate, diagnosis, diff = shown
    assert all("<table" in html for html in [result, comparison, diagnosis, diff])
    assert "Gate failed" in gate


def test_names_stay_text(good_result):
    html = good_result.renamed("<img src=x onerror=alert(1)>\x1b")._repr_html_()
    assert "<img" not in html
    assert "&lt;img src=x onerror=alert(1)&gt;\\x1b" in html
    assert f"{good_result['men'].score:.4f}" in html
