"""The folder in which a sweep keeps its results."""

import json
import re
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import fields
from pathlib import Path

from reference_models.settings import Preparation
from wvbench.analysis.sweep.ranking import Sweep
from wvbench.analysis.sweep.view import sweep_chart
from wvbench.core.errors import WvbenchError, warn
from wvbench.io.corpus import EncodedCorpus
from wvbench.io.files import StrPath, locked, read_text, write_text, writing
from wvbench.io.outputs import Kind, Output, check_outputs, contents, text_kind
from wvbench.render.exports import as_csv
from wvbench.running import store

_LEADERBOARD = text_kind("a sweep's leaderboard", r"\A.*,suite,selects,.*,protocol\r?\n")
_CHART = text_kind("a sweep's chart", r'\A<svg .*>\n<rect width="100%".*>\n<g transform=.* against ')
_SCRATCH = ".encoded-corpus"


class SweepFolder:
    def __init__(self, path: StrPath) -> None:
        self.path = Path(path)
        self.results = self.path / "results"
        self.leaderboard = self.path / "leaderboard.csv"
        self.chart = self.path / "chart.svg"

    def check(self, inputs: Iterable[StrPath], force: bool) -> None:
        parts = [
            Output(self.results, store.FOLDER),
            Output(self.leaderboard, _LEADERBOARD),
            Output(self.chart, _CHART),
        ]

        def is_sweep(folder: Path) -> bool:
            return any(self._runs()) or contents(folder) <= {part.path.name for part in parts}

        whole = Output(self.path, Kind("a sweep's results", is_sweep, is_folder=True))
        check_outputs([whole, *parts], inputs, force=force)

    @contextmanager
    def claimed(self) -> Iterator[Path]:
        """Keep other sweeps out, and yield a place for the encoded corpus that every worker can see."""
        with locked(self.results, wait=False):
            try:
                # A new name each time, as a cluster may still be running jobs of a sweep that was killed.
                yield self.path.absolute() / f"{_SCRATCH}-{secrets.token_hex(4)}"
            finally:
                for scratch in self.path.glob(f"{_SCRATCH}*"):
                    if re.fullmatch(r"(-[0-9a-f]{8})?", scratch.name.removeprefix(_SCRATCH)):
                        shutil.rmtree(scratch, ignore_errors=True)

    def set_aside_others(self, corpus: EncodedCorpus) -> None:
        """Move the runs on any other text, or on this one cleaned otherwise, out of `results`."""
        own = store.digest(corpus.facts["sha256"], corpus.facts["preparation"])
        moved = 0
        for path in self._runs():
            if (theirs := _corpus_of(path)) not in (None, own):
                shelf = self.path / "other-corpora" / str(theirs)[:10]
                with writing(shelf):
                    shelf.mkdir(parents=True, exist_ok=True)
                    path.replace(shelf / path.name)
                moved += 1
        if moved:
            warn(f"moved {moved} runs on another corpus to {self.path / 'other-corpora'}")

    def save(self, outcome: Sweep) -> None:
        write_text(self.leaderboard, as_csv(outcome.rows(), outcome.protocol))
        write_text(self.chart, sweep_chart(outcome))

    def _runs(self) -> list[Path]:
        return sorted(self.results.glob("[!.]*seed=*-??????????.json"))


def _corpus_of(run: Path) -> str | None:
    """A digest of the text that a saved run was trained on, and of its cleaning."""
    with suppress(WvbenchError, ValueError, LookupError, TypeError):
        record = json.loads(read_text(run))["model"]["training"]
        cleaning = {field.name: record[field.name] for field in fields(Preparation) if field.name in record}
        return store.digest(record["corpus_sha256"], cleaning)
    return None
