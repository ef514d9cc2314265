"""`train`: from a corpus to saved vectors."""

import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

import wvbench
from reference_models.checkpoints import Checkpoint, checkpoint_folder, workspace
from reference_models.corpus.encoding import encode_with, recorded
from reference_models.corpus.selection import Selection
from reference_models.layouts import LAYOUTS
from reference_models.recipes import completed
from reference_models.settings import Preparation, Settings, split_options
from reference_models.trainer import Trainer
from wvbench.core.devices import exclusive_use, one_torch_thread, torch_device
from wvbench.core.errors import WvbenchError, warn
from wvbench.core.progress import progress
from wvbench.core.threads import thread_count
from wvbench.core.vectors import Vectors
from wvbench.formats.names import stem
from wvbench.io.corpus import CorpusLike, EncodedCorpus, paths_in
from wvbench.io.files import StrPath
from wvbench.io.outputs import check_outputs

if TYPE_CHECKING:
    from wvbench.tasks.loading import SuiteLike

RECORD_VERSION = 1
MOST_DROPPED = 0.02

Report = Callable[[str], None]


def train(
    corpus: CorpusLike,
    output: StrPath | None = None,
    *,
    resume: bool = False,
    force: bool = False,
    suites: Sequence["SuiteLike"] = (),
    report: Report = lambda line: None,
    **settings: Any,
) -> Vectors:
    """Train word vectors on a corpus.

    Args:
        corpus: Text files, folders, data sets, an iterable of token lists, or an encoded corpus.
        output: Where to save the vectors, in the format that its extension names. None saves nothing.
        resume: Go on from the last finished epoch of a broken-off run with the same `output`.
        force: Replace a file or folder at `output` that is not such a model already.
        suites: Suites to score after each epoch.
        report: A function, such as `print`, that gets a line about the corpus and one about each epoch.
        settings: The fields of `Settings` and `Preparation`, such as `dim=300` or `lower=True`.
    """
    preparation, chosen = split_options(settings)
    device = torch_device(chosen.device)
    loaded_suites = wvbench.load_suites(suites) if suites else []
    if output is not None:
        inputs: list[StrPath] = [
            *paths_in(corpus),
            *(file for suite in loaded_suites for file in suite.files),
        ]
        inputs += [preparation.user_dict] if preparation.user_dict else []
        outputs = [*LAYOUTS[chosen.subword].outputs(Path(output)), checkpoint_folder(output)]
        check_outputs(outputs, inputs, force=force)
    elif resume:
        raise WvbenchError("resume needs the output path of the run to resume")

    # A step's operations are too small to share out, so the trainer gives each thread whole steps.
    with (
        workspace(output) as (checkpoint_path, scratch),
        one_torch_thread(),
        exclusive_use(device),
        ExitStack() as ending,
    ):
        checkpoint = (Checkpoint.resume if resume else Checkpoint.start)(checkpoint_path, chosen)
        text = Selection(_encoded(corpus, preparation, scratch, checkpoint.notes["cleaning_rules"]), chosen)
        checkpoint.set_corpus(text.corpus.facts["encoded_sha256"])
        _describe(text, chosen, report)
        chosen = checkpoint.settings = completed(checkpoint.settings, text, device.type)
        layout = LAYOUTS[chosen.subword](text, chosen, checkpoint.notes)
        trainer = Trainer(text, chosen, layout.bags, scratch)
        history: list[dict[str, Any]] = checkpoint.notes.setdefault("history", [])
        if checkpoint.state:
            trainer.load_state_dict(checkpoint.state)
            checkpoint.state.clear()
            report(f"resuming after epoch {len(history)} of {chosen.epochs}")
        if layout.summary:
            report(layout.summary)

        for number in range(len(history), chosen.epochs):
            started = time.perf_counter()
            history.append({"loss": _run_epoch(trainer, number, text.tokens)})
            pace = _pace(text.tokens, started)
            if loaded_suites:
                history[-1]["suites"] = _scores(layout.vectors(trainer.model), loaded_suites)
            if output is not None and len(history) < chosen.epochs:
                checkpoint.save(trainer)
            elif output is not None:
                ending.enter_context(checkpoint.saved_on_failure(trainer))
            report(f"epoch {number + 1}/{chosen.epochs}: {_epoch_line(history[-1])}, {pace}")
        if history[-1]["loss"] > 0.98 * trainer.model.chance_loss:
            warn("the loss is no better than guessing; small corpora need more --epochs, or --sample 0")

        vectors = layout.vectors(trainer.model)
        vectors.name = stem(Path(output).name) if output is not None else chosen.model
        vectors.training = _record(text, chosen, history)
        if output is not None:
            layout.save(vectors, trainer.model, Path(output))
    return vectors


def _encoded(corpus: CorpusLike, preparation: Preparation, folder: Path, rules: int) -> EncodedCorpus:
    paths = paths_in(corpus)
    if len(paths) != 1 or not EncodedCorpus.found_at(paths[0]):
        return encode_with(rules, corpus, folder, preparation)
    encoded = EncodedCorpus(paths[0])
    if recorded(preparation) not in ({}, encoded.facts["preparation"]):
        raise WvbenchError(f"{encoded.folder}: this corpus is encoded already, with other cleaning options")
    return encoded


def _describe(text: Selection, settings: Settings, report: Report) -> None:
    loss = f"min_count {settings.min_count} drops {text.dropped:.1%} of the tokens"
    report(f"{text.corpus.name}: {text.tokens:,} tokens, {len(text.words):,} words; {loss}")
    if text.dropped > MOST_DROPPED:
        warn(f"{loss}; a lower --min-count or more text would cover more words")


def _run_epoch(trainer: Trainer, number: int, tokens: int) -> float:
    """Train one epoch under a progress bar, and return its mean loss."""
    started, done, total_loss = time.perf_counter(), 0.0, 0.0
    with progress(f"Epoch {number + 1}/{trainer.epochs}", 1) as advance:
        for share, loss in trainer.epoch(number):
            done, total_loss = done + share, total_loss + share * loss
            advance(share, f"loss {total_loss / done:.3f}, {_pace(done * tokens, started)}")
    return round(total_loss, 5)


def _scores(vectors: Vectors, suites: Sequence["SuiteLike"]) -> dict[str, dict[str, Any]]:
    scored = wvbench.evaluate(vectors, suites).suites
    return {name: {"score": suite.score, "status": suite.status} for name, suite in scored.items()}


def _epoch_line(epoch: dict[str, Any]) -> str:
    figures = [f"loss {epoch['loss']:.3f}"]
    for name, suite in epoch.get("suites", {}).items():
        score = "no score" if suite["score"] is None else f"{suite['score']:.3f}"
        figures.append(f"{name} {score}" + ("" if suite["status"] == "ok" else f" ({suite['status']})"))
    return ", ".join(figures)


def _pace(tokens: float, started: float) -> str:
    return f"{tokens / (time.perf_counter() - started) / 1e6:.2f}M words/s"


def _record(text: Selection, settings: Settings, history: list[dict[str, Any]]) -> dict[str, Any]:
    """What is saved beside the vectors, and shown in reports."""
    facts = text.corpus.facts
    return {
        "version": RECORD_VERSION,
        "corpus": facts["name"],
        "corpus_sha256": facts["sha256"],
        "tokens": text.tokens,
        "dropped_by_min_count": round(text.dropped, 5),
        **settings.in_effect(),
        **facts["preparation"],
        "threads": thread_count(),
        "history": history,
    }
