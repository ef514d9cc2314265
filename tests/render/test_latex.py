import shutil
import subprocess

import pytest

import wvbench

AWKWARD = r"[a]_b & 100% $x^2$ #1 {\relax} ~é"


@pytest.fixture(scope="module")
def results(damaged, good_result, good_vectors):
    models = [damaged("noisy", 1.5), damaged("gaps", without=set(good_vectors.words[::3]))]
    return {"good": good_result} | {model.name: wvbench.evaluate(model) for model in models}


def test_a_cell_holds_one_number_and_its_mark(results):
    latex = wvbench.compare(results, ["men", "simlex999"]).to_text("latex")
    header, *rows = (line.removesuffix(r" \\").split(" & ") for line in latex.splitlines() if " & " in line)
    assert header[-3:] == ["Overall", "MEN", "SimLex-999"]
    men = {name: f"{result['men'].score:.3f}" for name, result in results.items()}
    assert {row[0]: row[-2] for row in rows} == {
        "good": rf"\textbf{{{men['good']}}}",
        "noisy": men["noisy"] + r"\rlap{$^{\dagger}$}",
        "gaps": men["gaps"] + r"\rlap{$^{*}$}",
    }
    (caption,) = (line for line in latex.splitlines() if line.startswith(r"\caption"))
    assert all(part in caption for part in ["Spearman on MEN", "Significantly worse", "case:exact-first"])


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="there is no pdflatex on the PATH")
@pytest.mark.parametrize("copies", [0, 40])
def test_it_compiles_and_fits_the_page(results, tmp_path, copies):
    models = results | {AWKWARD: results["good"]}
    models |= {f"skipgram-window{number}-dim300-negative15": results["noisy"] for number in range(copies)}
    (tmp_path / "paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs}\begin{document}"
        + f"\n{wvbench.compare(models).to_text('latex')}"
        + r"\end{document}",
        "utf-8",
    )
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "-no-shell-escape", "paper.tex"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert run.returncode == 0, run.stdout
    assert "Overfull" not in run.stdout
    assert "too large" not in run.stdout
