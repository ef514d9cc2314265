"""The smallest copy of a model that is provably as good."""

from collections.abc import Iterator
from pathlib import Path

from wvbench import formats
from wvbench.analysis.compare.overall import overall_score
from wvbench.analysis.shrink.judge import Judge, Limits
from wvbench.analysis.shrink.outcome import Shrinking
from wvbench.analysis.shrink.search import Trial, search, variants_of
from wvbench.analysis.shrink.sizes import file_sizes
from wvbench.analysis.shrink.usage import Usage
from wvbench.analysis.shrink.variants import Shrinker, Variant
from wvbench.core.errors import WvbenchError
from wvbench.core.lookup import Lookup
from wvbench.core.protocol import Protocol
from wvbench.core.vectors import TokenComposer, Vectors
from wvbench.formats.outputs import vector_outputs
from wvbench.formats.saving import output_format
from wvbench.io.corpus import CorpusLike, CorpusText, paths_in
from wvbench.io.files import StrPath
from wvbench.io.outputs import check_outputs
from wvbench.render import figures
from wvbench.running.models import Model, VectorsLike
from wvbench.running.naming import one_model
from wvbench.running.run import Heldout, Run, Suites
from wvbench.tasks.loading import LoadedSuite

__all__ = ["Shrinking", "shrink"]


def shrink(
    vectors: VectorsLike,
    suites: Suites = None,
    protocol: Protocol | str = "default",
    *,
    output: StrPath | None = None,
    max_loss: float = 0.01,
    min_overlap: float = 0.75,
    heldout: Heldout = None,
    corpus: CorpusLike | None = None,
    try_all: bool = False,
    force: bool = False,
) -> Shrinking:
    """Find the smallest copy of a model that loses no more than `max_loss`.

    Args:
        vectors: As for `evaluate`.
        suites: Those that judge the copies. As for `evaluate`.
        protocol: As for `evaluate`.
        output: Where to save the chosen copy: a `.npz` file, or a folder for a tokenizer model.
        max_loss: The most of the overall score that a copy may lose.
        min_overlap: The least share of each word's ten nearest neighbours that it must keep.
        heldout: As for `evaluate`. Without `corpus`, it serves as that too.
        corpus: Text like that which the model will meet. With it, smaller vocabularies are tried too.
        try_all: Score every variant, and not only those that could be chosen.
        force: Replace an `output` that is not vectors of that format.
    """
    if corpus is None and not isinstance(heldout, LoadedSuite):
        corpus = heldout = list(heldout) if isinstance(heldout, Iterator) else heldout  # it is read twice
    limits, model = Limits(max_loss, min_overlap), one_model(vectors, {})
    run = Run.of(suites, protocol, heldout=heldout).prepared()
    if output is not None:
        inputs = [
            *_files_of(model),
            *(path for suite in run.loaded_suites for path in suite.files),
            *paths_in(corpus or ()),
        ]
        check_outputs(vector_outputs(output, None, model.address or model.name), inputs, force=force)
    return run_search(model, run, limits, None if corpus is None else CorpusText(corpus), output, try_all)


def run_search(
    model: Model, run: Run, limits: Limits, text: CorpusText | None, output: StrPath | None, try_all: bool
) -> Shrinking:
    run = run.prepared()
    vectors = model.load(run.protocol.seed)
    has_tokenizer = isinstance(vectors.composer, TokenComposer)
    if output is not None:
        _check_format(vectors, output, has_tokenizer)
    usage = Usage(text, Lookup(vectors, run.protocol)) if text and not has_tokenizer else None
    shrinker = Shrinker(vectors, usage.order if usage else None)

    variants = variants_of(shrinker, prunes=usage is not None)
    as_float32, *sizes = file_sizes(shrinker, [Variant(), *variants])
    original = min(as_float32, sum(path.stat().st_size for path in _files_of(model)) or as_float32)
    trials = [Trial(variant, size) for variant, size in zip(variants, sizes, strict=True) if size < original]
    trials.sort(key=lambda trial: trial.bytes)
    for trial in trials:
        if usage and (lost := usage.tokens_lost(trial.variant.words)) > limits.max_loss:
            trial.passed, trial.reason = False, f"lacks {figures.share(lost)} of the text's tokens"

    judge = Judge(vectors, shrinker, run, limits, sum(trial.passed is None for trial in trials))
    if model.address and not has_tokenizer:  # otherwise the caller or the tokenizer holds on to the table
        del vectors
        shrinker.move_table_to_disk()
    search(trials, judge.measure, try_all)
    notes = list(_notes(shrinker, judge, trials, text is not None))
    overall = overall_score(judge.result.only(judge.suites)).score or 0
    outcome = Shrinking(judge.result, overall, original, trials, limits, notes, shrinker)
    if output is not None and outcome.best:
        formats.save(shrinker.reduced(outcome.best.variant), output, precision=outcome.best.variant.precision)
    return outcome


def _files_of(model: Model) -> list[Path]:
    return list(formats.source_files(model.address, **model.reading).values()) if model.address else []


def _check_format(vectors: Vectors, output: StrPath, has_tokenizer: bool) -> None:
    """The sizes are those of these two forms, and no other holds every variant."""
    if has_tokenizer and output_format(vectors, output) != "model2vec":
        raise WvbenchError(
            f"{output}: a model with a tokenizer is saved as a folder; leave out the extension"
        )
    if not has_tokenizer and Path(output).suffix.lower() != ".npz":
        raise WvbenchError(f"{output}: a smaller model is saved as a NumPy file; end its name in .npz")


def _notes(shrinker: Shrinker, judge: Judge, trials: list[Trial], has_text: bool) -> Iterator[str]:
    yield f"Judged on {figures.listed(judge.suites)}."
    if unused := [suite for suite in judge.result.suites if suite not in judge.suites]:
        yield f"Left out, as the original has no reliable score to lose there: {figures.listed(unused)}."
    if shrinker.tokenizer:
        yield "The tokenizer and all its tokens are kept. model2vec's layout has no fewer bits than 8."
        return
    if shrinker.drops_ngrams:
        yield (
            "The n-gram table is dropped: a copy holds only the stored words, and cannot compose others. "
            "What that costs on the suites is part of each loss."
        )
    if not has_text:
        yield "To try smaller vocabularies too, give your own text with --corpus or --heldout."
    elif too_few := [trial for trial in trials if trial.passed is False and not trial.measured]:
        largest = max(too_few, key=lambda trial: trial.variant.words or 0)
        yield f"A vocabulary of {largest.variant.words:,} words is too small: it {largest.reason}."
