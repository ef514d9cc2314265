import hashlib
import json
import subprocess
import sys

import numpy as np
import pytest
import torch

import reference_models.models
import wvbench
from reference_models import Settings, encode, train
from reference_models.models import Model
from reference_models.optimizers import Adagrad
from reference_models.steps import Steps
from wvbench import WvbenchError, WvbenchWarning

MODELS = {
    "skipgram": {},
    "cbow": {"model": "cbow"},
    "skipgram-tree": {"objective": "hierarchical"},
    "cbow-tree": {"model": "cbow", "objective": "hierarchical"},
    "glove": {"model": "glove", "epochs": 15},
}
OPTIMIZERS = ["adagrad", "sgd", "adam"]
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")


def stop_after_one_epoch(line):
    if line.startswith("epoch 1/"):
        raise KeyboardInterrupt


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("shape", [{"tokens": 2000}, {"tokens": 30_000}, {"tokens": 30_000, "filler": 0.5}])
def test_the_defaults_learn_on_awkward_corpora(topics, shape, model, optimizer):
    vectors = train(
        topics.lines(**shape), optimizer=optimizer, dim=16, sample=0, **{"epochs": 3} | MODELS[model]
    )
    assert topics.purity(vectors) > 0.9
    assert np.linalg.norm(vectors.matrix, axis=1).max() < 20


@pytest.mark.parametrize(
    ("threads", "model"),
    [("1", "skipgram"), ("2", "cbow"), ("4", "skipgram"), ("2", "cbow-tree"), ("2", "glove")],
)
def test_a_seed_gives_the_same_bytes(corpus, topics, quick, monkeypatch, threads, model):
    monkeypatch.setenv("OMP_NUM_THREADS", threads)
    options = quick | {"batch": 2048, "epochs": 4, "clip": 5} | MODELS[model]
    first, again, other = (train(corpus, seed=seed, **options) for seed in (1, 1, 2))
    assert first.matrix.tobytes() == again.matrix.tobytes() != other.matrix.tobytes()
    assert topics.purity(first) > 0.9


def test_a_failing_thread_does_not_leave_the_others_waiting(corpus, quick, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    gradients, calls = Model.gradients, iter(range(10**6))

    def failing(*arguments):
        if next(calls) == 4:
            raise MemoryError
        return gradients(*arguments)

    monkeypatch.setattr(Model, "gradients", failing)
    with pytest.raises(MemoryError):
        train(corpus, **quick | {"batch": 2048})


def test_torch_is_left_as_it_was(corpus, quick):
    threads, state = torch.get_num_threads(), torch.get_rng_state()
    train(corpus, **quick | {"batch": 2048})
    assert torch.get_num_threads() == threads
    assert torch.get_rng_state().equal(state)
    assert torch.is_grad_enabled()


def test_exports_are_the_input_table_or_its_sum_with_the_output_table(corpus, quick, tmp_path):
    def stop_after_the_last_epoch(line):
        if line.startswith("epoch 2/2"):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(corpus, tmp_path / "v.bin", report=stop_after_the_last_epoch, **quick)
    with np.load(tmp_path / "v.bin.wvbench-checkpoint/state.npz") as state:
        input_table, output_table = state["model.input"], state["model.output"]
    inputs, both = (train(corpus, export=export, **quick).matrix for export in ("input", "sum"))
    unit = train(corpus, export="sum", normalize=True, **quick).matrix
    assert np.abs(output_table).mean() > 0.1
    np.testing.assert_array_equal(inputs, input_table)
    np.testing.assert_array_equal(both, input_table + output_table)
    np.testing.assert_allclose(unit, both / np.linalg.norm(both, axis=1, keepdims=True), atol=1e-6)


def test_the_record_is_saved_and_reaches_results(corpus, quick, tmp_path):
    vectors = train(corpus, tmp_path / "v.bin", lower=True, **quick)
    loaded = wvbench.load(tmp_path / "v.bin")
    assert {path.name for path in tmp_path.iterdir()} == {"v.bin", "v.bin.training.json"}
    assert loaded.matrix.tobytes() == vectors.matrix.tobytes()
    assert loaded.training == vectors.training == wvbench.evaluate(loaded, ["rg65"]).model.training
    assert loaded.training["corpus_sha256"] == hashlib.sha256(corpus.read_bytes()).hexdigest()
    assert (quick | {"version": 1, "lower": True}).items() <= loaded.training.items()
    assert str(corpus.parent) not in json.dumps(loaded.training)


def test_an_encoded_corpus_trains_like_its_text(corpus, quick, tmp_path):
    encoded = encode(corpus, tmp_path)
    direct = train(corpus, **quick).matrix.tobytes()
    assert train(encoded, **quick).matrix.tobytes() == train(tmp_path, **quick).matrix.tobytes() == direct
    with pytest.raises(WvbenchError, match="encoded already"):
        train(encoded, lower=True)


def test_warnings(topics, quick):
    with pytest.warns(WvbenchWarning, match=r"min_count 5 drops 2\.4% of the tokens"):
        train([*topics.lines(20_000), [f"rare{number}" for number in range(500)]], **quick)
    with pytest.warns(WvbenchWarning, match="no better than guessing"):
        train(topics.lines(2000), epochs=1)


def test_a_run_that_diverges_stops_and_saves_nothing(corpus, quick, tmp_path):
    with pytest.raises(WvbenchError, match=r"diverged in epoch 1.*non-finite"):
        train(corpus, tmp_path / "v.txt", optimizer="sgd", lr=1e6, clip=0, **quick)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "options",
    [
        {"optimizer": "adam"},
        {"model": "cbow"},
        {"subword": "ngram"},
        {"model": "glove"},
        {"objective": "hierarchical"},
    ],
)
def test_resuming_gives_the_bytes_of_an_unbroken_run(corpus, quick, tmp_path, options):
    options = quick | options | {"batch": 1024}
    train(corpus, tmp_path / "whole.bin", **options)
    with pytest.raises(KeyboardInterrupt):
        train(corpus, tmp_path / "v.bin", report=stop_after_one_epoch, **options)
    lines = []
    train(corpus, tmp_path / "v.bin", resume=True, report=lines.append, **options)
    assert [line[:9] for line in lines if line.startswith("epoch")] == ["epoch 2/2"]
    for suffix in "bin", "bin.training.json":
        assert (tmp_path / f"v.{suffix}").read_bytes() == (tmp_path / f"whole.{suffix}").read_bytes()
    assert len(list(tmp_path.iterdir())) == 4


def test_vectors_that_cannot_be_saved_need_no_training_again(corpus, quick, tmp_path, monkeypatch):
    def full_disk(*_):
        raise WvbenchError("no space left")

    whole, lines = train(corpus, **quick), []
    with monkeypatch.context() as patch:
        patch.setattr("wvbench.formats.save", full_disk)
        with pytest.raises(WvbenchError, match="no space"):
            train(corpus, tmp_path / "v.bin", **quick)
    resumed = train(corpus, tmp_path / "v.bin", resume=True, report=lines.append, **quick)
    assert lines[-1] == "resuming after epoch 2 of 2"
    np.testing.assert_array_equal(resumed.matrix, whole.matrix)


def test_a_resumed_run_keeps_the_defaults_and_cleaning_rules_that_it_began_with(
    topics, tmp_path, monkeypatch
):
    lines = [[*line, "İzmir", "new_york"] for line in topics.lines(2000)]
    options = {"dim": 4, "sample": 0, "epochs": 2, "lower": True, "strip_punctuation": True}
    with monkeypatch.context() as earlier_version:
        earlier_version.setattr("reference_models.checkpoints.RULES", 1)
        earlier_version.setattr("reference_models.recipes.FEWEST_STEPS_IN_EPOCH", 10)
        with pytest.raises(KeyboardInterrupt):
            train(lines, tmp_path / "v.txt", report=stop_after_one_epoch, **options)
    resumed = train(lines, tmp_path / "v.txt", resume=True, **options)
    assert resumed.training["batch"] == 260
    assert {"i\u0307zmir", "new", "york"} <= set(resumed.words)


def test_a_gpu_whose_driver_cannot_start_is_refused_before_the_corpus_is_read(monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(WvbenchError, match="finds no GPU"):
        train(map(pytest.fail, ["the corpus was read"]), device="cuda")


def test_a_second_run_to_one_output_is_refused_and_the_first_finishes(corpus, quick, tmp_path):
    def start_another(line):
        with pytest.raises(WvbenchError, match="another run is writing"):
            train(corpus, tmp_path / "v.bin", seed=1, **quick)

    first = train(corpus, tmp_path / "v.bin", report=start_another, **quick)
    assert wvbench.load(tmp_path / "v.bin").matrix.tobytes() == first.matrix.tobytes()


def test_files_of_the_user_beside_ours_are_kept(corpus, quick, tmp_path):
    (folder := tmp_path / "v.bin.wvbench-checkpoint").mkdir()
    (folder / "words.json").write_text("mine")
    for run in lambda: train(corpus, tmp_path / "v.bin", **quick), lambda: encode(corpus, folder):
        with pytest.raises(WvbenchError, match="choose another name"):
            run()
    train(corpus, tmp_path / "v.bin", force=True, **quick)
    assert [path.read_text() for path in folder.iterdir()] == ["mine"]


def test_only_the_same_run_is_resumed(corpus, topics, quick, tmp_path):
    output, state = tmp_path / "v.txt", tmp_path / "v.txt.wvbench-checkpoint/state.npz"
    with pytest.raises(KeyboardInterrupt):
        train(corpus, output, report=stop_after_one_epoch, **quick)
    with pytest.raises(WvbenchError, match="that run had window 5, not 3"):
        train(corpus, output, resume=True, window=3, **quick)
    with pytest.raises(WvbenchError, match="that run had another corpus"):
        train(topics.lines(9000), output, resume=True, **quick)
    state.write_bytes(state.read_bytes()[:-100])
    with pytest.raises(WvbenchError, match="damaged"):
        train(corpus, output, resume=True, **quick)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"dim": 0}, "dim must be greater than or equal to 1, not 0"),
        ({"epochs": 2.5}, "epochs must be a whole number"),
        ({"sample": float("nan")}, "sample must be a finite number"),
        ({"lr": 0}, "lr must be greater than 0"),
        ({"fraction": 2}, "fraction must be less than or equal to 1"),
        ({"model": "skip-gram"}, "did you mean 'skipgram'"),
        ({"export": "both"}, "export must be 'input' or 'sum', not 'both'"),
        ({"dim": None}, "dim must be a whole number"),
        ({"epoch": 3}, "did you mean 'epochs'"),
        ({"subword": "bpe", "export": "sum"}, "export must be 'input'"),
        ({"objective": "hierarchical", "export": "sum"}, "nodes of a tree"),
        ({"model": "glove", "subword": "ngram"}, "not for glove"),
        ({"model": "glove", "objective": "hierarchical"}, "not for glove"),
        ({"model": "fasttext"}, "unknown model"),
        ({"device": "gpu"}, "unknown device"),
        ({"device": "cuda:99"}, "finds no GPU"),
        ({"encoding": "hex"}, "unknown encoding"),
        ({"min_count": 10**6}, "fewer than two different words"),
        ({"resume": True}, "needs the output path"),
        ({"suites": ["mem"]}, "did you mean 'men'"),
    ],
)
def test_bad_settings(corpus, options, message):
    with pytest.raises(WvbenchError, match=message):
        train(corpus, **options)


def test_settings_load_no_heavy_library():
    code = "import sys, reference_models; sys.exit(bool({'torch', 'numpy', 'pydantic'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_numpy_numbers_become_plain_ones():
    settings = Settings(dim=np.int64(3), sample=np.float32(0))
    assert json.dumps([settings.dim, settings.sample]) == "[3, 0.0]"


@pytest.mark.parametrize("model", MODELS)
def test_a_step_has_fixed_shapes_and_stays_on_its_device(model):
    """A CUDA graph needs both. The meta device holds no values, so it refuses a step that lacks either."""
    settings = Settings(dim=4, **MODELS[model])
    built = reference_models.models.MODELS[settings.model](np.arange(20, 0, -1), settings).to("meta")
    assert all(values.is_meta for values in built.buffers())
    numbers = torch.ones(3, built.block_width, device="meta")
    steps = Steps(built, Adagrad(built.input, clip=1), Adagrad(built.output, clip=1))
    steps.step((numbers.long(), numbers), torch.ones((), device="meta"))


@needs_gpu
@pytest.mark.parametrize("optimizer", OPTIMIZERS)
@pytest.mark.parametrize("model", MODELS)
def test_the_cuda_graph_does_what_plain_steps_do(corpus, topics, quick, monkeypatch, model, optimizer):
    options = quick | MODELS[model] | {"optimizer": optimizer, "device": "cuda"}
    graphed = train(corpus, **options)
    monkeypatch.setattr("reference_models.trainer.GraphedSteps", Steps)
    np.testing.assert_allclose(graphed.matrix, train(corpus, **options).matrix, atol=0.02)
    assert topics.purity(graphed) > 0.9


@needs_gpu
@pytest.mark.parametrize(
    "options", [{}, {"subword": "ngram"}, {"model": "glove"}, {"objective": "hierarchical"}]
)
def test_a_gpu_run_resumes(corpus, quick, tmp_path, options):
    options = quick | options | {"device": "cuda"}
    with pytest.raises(KeyboardInterrupt):
        train(corpus, tmp_path / "v.bin", report=stop_after_one_epoch, **options)
    resumed = train(corpus, tmp_path / "v.bin", resume=True, **options)
    np.testing.assert_allclose(resumed.matrix, train(corpus, **options).matrix, atol=0.02)
