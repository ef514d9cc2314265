"""Score well-known models on the built-in suites, for the reference marks in reports and diagnoses.

Usage: python scripts/measure_references.py GLOVE_6B_50D_FILE EN_CORE_WEB_LG_FOLDER [SUITE...]
"""

import sys
from pathlib import Path

import wvbench
from wvbench.io.files import write_json

MODELS = ["GloVe 6B 50d", "spaCy en_core_web_lg"]


def main(paths: list[str], suites: list[str]) -> None:
    loaded, references = wvbench.load_suites(suites or "all"), {}
    for model, path in zip(MODELS, paths, strict=True):
        for name, scores in wvbench.evaluate(path, loaded).suites.items():
            if scores.trusted:
                suite = references.setdefault(name, {"sha256": scores.data.sha256, "scores": {}})
                suite["scores"][model] = round(scores.score, 3)
    write_json(Path(__file__).parents[1] / "suites" / "references.json", references)


if __name__ == "__main__":
    main(sys.argv[1:3], sys.argv[3:])
