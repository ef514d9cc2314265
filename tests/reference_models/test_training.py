import hashlib
import json
import subprocess
import sys

import numpy as np
import pytest
import torch

import wvbench
from reference_models import Settings, encode, train
from reference_models.models import Word2Vec
from reference_models.steps import GraphedSteps, Steps
from wvbench import WvbenchError, WvbenchWarning

MODELS = ["skipgram", "cbow"]
OPTIMIZERS = ["adagrad", "sgd", "adam"]
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")


def stop_after_one_epoch(line):
    if line.startswith("epoch 1/"):
        raise KeyboardInterrupt


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("shape", [{"tokens": 2000}, {"tokens": 30_000}, {"tokens": 30_000, "filler": 0.5}])
def test_the_defaults_learn_on_awkward_corpora(topics, shape, model, optimizer):
    vectors = train(topics.lines(**shape), model=model, optimizer=optimizer, dim=16, sample=0, epochs=2)
    assert topics.purity(vectors) > 0.9
    assert np.linalg.norm(vectors.matrix, axis=1).max() < 20


@pytest.mark.parametrize("threads", ["1", "2", "4"])
def test_a_seed_gives_the_same_bytes(corpus, topics, quick, monkeypatch, threads):
    monkeypatch.setenv("OMP_NUM_THREADS", threads)
    options = quick | {"batch": 2048, "epochs": 4, "clip": 5}
    first, again, other = (train(corpus, seed=seed, **options) for seed in (1, 1, 2))
    assert first.matrix.tobytes() == again.matrix.tobytes() != other.matrix.tobytes()
    assert topics.purity(first) > 0.9


def test_a_failing_thread_does_not_leave_the_others_waiting(corpus, quick, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    gradients, calls = Word2Vec.gradients, iter(range(10**6))

    def failing(*arguments):
        if next(calls) == 4:
            raise MemoryError
        return gradients(*arguments)

    monkeypatch.setattr(Word2Vec, "gradients", failing)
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


@pytest.mark.parametrize("options", [{"optimizer": "adam"}, {"model": "cbow"}, {"subword": "ngram"}])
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


@needs_gpu
@pytest.mark.parametrize("optimizer", OPTIMIZERS)
@pytest.mark.parametrize("model", MODELS)
def test_the_cuda_graph_does_what_plain_steps_do(corpus, topics, quick, monkeypatch, model, optimizer):
    options = quick | {"model": model, "optimizer": optimizer, "device": "cuda"}
    graphed = train(corpus, **options)
    monkeypatch.setattr(GraphedSteps, "step", Steps.step)
    np.testing.assert_allclose(graphed.matrix, train(corpus, **options).matrix, atol=0.02)
    assert topics.purity(graphed) > 0.9


@needs_gpu
@pytest.mark.parametrize("subword", ["none", "ngram"])
def test_a_gpu_run_resumes(corpus, quick, tmp_path, subword):
    options = quick | {"subword": subword, "device": "cuda"}
    with pytest.raises(KeyboardInterrupt):
        train(corpus, tmp_path / "v.bin", report=stop_after_one_epoch, **options)
    resumed = train(corpus, tmp_path / "v.bin", resume=True, **options)
    np.testing.assert_allclose(resumed.matrix, train(corpus, **options).matrix, atol=0.02)
