import gzip
import json
import os
import signal
import socket
from pathlib import Path

import dask.bag
import joblib
import pytest
from distributed import Client, LocalCluster, get_task_stream
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

from structlearn import SequenceTagger, compare, load, tune
from structlearn.cli import corpora
from structlearn.errors import InputError
from structlearn.objective.cluster import ClusterStore
from tests.estimators.test_checkpoints import Killed, every_iteration  # noqa: F401
from tests.scale.problems import PROBLEMS, assert_same_model, words
from tests.toy import as_lists, tagged_words


@pytest.fixture(scope="module")
def cluster():
    options = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    }
    with LocalCluster(n_workers=2, threads_per_worker=1, processes=True, **options) as cluster:
        yield cluster


@pytest.fixture
def client(cluster):
    with Client(cluster) as client:
        yield client


def bag(X, y, npartitions=3):
    return dask.bag.from_sequence(list(zip(X, y, strict=True)), npartitions=npartitions)


@pytest.mark.filterwarnings("ignore:No token has any of the model's vectors")
@pytest.mark.parametrize("name", PROBLEMS)
def test_workers_give_the_model_that_threads_do(client, name):
    estimator, problem = PROBLEMS[name]
    estimator, (X, y) = clone(estimator).set_params(solver="lbfgs", tol=1e-9), problem()
    estimator.set_params(max_iter=4)  # The same steps, short of the optimum, show as much.
    with pytest.warns(ConvergenceWarning):
        found = clone(estimator).fit(bag(X, y))
    with pytest.warns(ConvergenceWarning):
        assert_same_model(found, estimator.fit(X, y), X)


def test_the_hinge_with_lazy_and_empty_partitions(client):
    X, y = tagged_words(20)
    pairs = dask.bag.from_sequence(range(-10, 20), npartitions=3).filter(lambda n: n >= 0)
    tagger = SequenceTagger("hinge", l2=50).fit(pairs.map(lambda n: (X[n], y[n])))
    assert tagger.solver_ == "cutting_plane"
    local = SequenceTagger("hinge", solver="cutting_plane", l2=50).fit(X, y)
    assert tagger.objective_ == pytest.approx(local.objective_, rel=1e-3)


def test_another_number_of_workers_gives_the_same_optimum(client, monkeypatch):
    X, y = words()
    tagger = SequenceTagger(solver="lbfgs", l2=5, tol=1e-9)
    on_two = clone(tagger).fit(bag(X, y, 4))
    one = dict([client.nthreads().popitem()])
    monkeypatch.setattr(Client, "nthreads", lambda self: one)  # Shards are dealt to these.
    assert_same_model(tagger.fit(bag(X, y, 4)), on_two, X)


@pytest.mark.usefixtures("every_iteration")
@pytest.mark.parametrize("loss", ["log", "hinge"])
def test_a_broken_run_resumes_with_other_partitions(client, tmp_path, loss):
    (X, y), path, heard = words(), tmp_path / "checkpoint", []

    def listen(entry):
        heard.append(entry["iteration"])
        if len(heard) == 3:
            raise Killed

    tagger = SequenceTagger(loss, l2=50, verbose=listen)
    with pytest.raises(Killed):
        tagger.fit(bag(X, y), checkpoint=path)
    with pytest.raises(InputError, match="cannot resume"):
        tagger.fit(bag(X[1:], y[1:]), checkpoint=path, resume=True)
    tagger.fit(bag(X, y, 2), checkpoint=path, resume=True)
    assert heard == list(range(1, tagger.n_iter_ + 1))
    unbroken = SequenceTagger(loss, solver=tagger.solver_, l2=50).fit(X, y)
    assert tagger.objective_ == pytest.approx(unbroken.objective_, rel=1e-4)


def test_refusals(client):
    X, y = words()
    with pytest.raises(InputError, match="'sgd' is online"):
        SequenceTagger(solver="sgd").fit(bag(X, y))
    with pytest.raises(InputError, match="in partition 2: example 13 has length 2 in X, but 0"):
        SequenceTagger().fit(bag(X, [*y[:-1], []]))


def test_a_bag_needs_a_client():
    with pytest.raises(InputError, match=r"distributed\.Client"):
        SequenceTagger().fit(bag(*words()))


def test_tune_and_compare_run_on_the_workers(client):
    X, y = tagged_words(30)
    tagger, X = SequenceTagger(solver="lbfgs", max_iter=50), as_lists(X)

    def scores():
        tuning = tune(tagger, X, y, cv=2, l1=0, l2=[1, 10])
        families = compare(
            SequenceTagger(), X[:20], y[:20], X[20:], y[20:], families=["generative", "perceptron"]
        ).families
        return tuning.path, {name: result.test_score for name, result in families.items()}

    with get_task_stream(client) as stream, joblib.parallel_config(backend="dask"):
        found = scores()
    assert found == scores()
    assert all(
        any(name in str(task["key"]) for task in stream.data) for name in ("_fit_and_tally", "_run")
    )


def test_the_command_line(cluster, run):
    X, y = words()
    for part in range(3):
        sentences = zip(X[part::3], y[part::3], strict=True)
        lines = ("".join(map("{} {}\n".format, *sentence)) for sentence in sentences)
        Path(f"{part}.txt").write_text("\n".join(lines))
    on_cluster = f"--scheduler {cluster.scheduler_address}"
    run(f"train 0.txt 1.txt 2.txt -o model --l2 5 --tol 1e-9 {on_cluster}")
    assert_same_model(load("model"), SequenceTagger(l2=5, tol=1e-9).fit(X, y), X)
    assert json.loads(run(f"tune 0.txt --cv 2 --l1 0 --l2 1 --json {on_cluster}").out)["path"]
    Path("bad.txt").write_text("a A\nb\n")
    assert "bad.txt" in run(f"train 0.txt bad.txt -o model {on_cluster}", code=2).err


def test_workers_read_a_gzipped_file_through_a_link(cluster, run):
    Path("blob").write_bytes(gzip.compress(b"a A\nb B\n"))
    Path("a.gz").symlink_to("blob")
    run(f"train a.gz -o model --max-iter 2 --scheduler {cluster.scheduler_address}")
    assert load("model").predict([["a", "b"]]) == [["A", "B"]]


@pytest.mark.parametrize(
    "end", [lambda store: store._client.close(), lambda store: store._client.cancel(store._encoded)]
)
def test_a_cluster_that_drops_the_work(cluster, run, monkeypatch, end):
    bind = ClusterStore.bind
    monkeypatch.setattr(ClusterStore, "bind", lambda store, how: (end(store), bind(store, how)))
    Path("a.txt").write_text("a A\nb B\n")
    command = f"train a.txt -o model --scheduler {cluster.scheduler_address}"
    assert "went away" in run(command, code=2).err


def test_a_scheduler_that_is_not_there(run, monkeypatch):
    monkeypatch.setattr(corpora, "_SECONDS_TO_CONNECT", 0.2)
    Path("a.txt").write_text("a A\n")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        assert "cannot reach" in run(f"train a.txt -o model --scheduler {address}", code=2).err


def test_a_killed_worker_changes_nothing(client):
    X, y = words()
    victim, pid = client.run(os.getpid).popitem()

    def kill(entry):
        if entry["iteration"] == 3:
            assert any(key.startswith("_Shards") for key in client.has_what()[victim])
            os.kill(pid, signal.SIGKILL)

    tagger = SequenceTagger(solver="lbfgs", l2=5, tol=1e-9)
    found = clone(tagger).set_params(verbose=kill).fit(bag(X, y, 4))
    assert victim not in client.nthreads()
    assert_same_model(found, tagger.fit(X, y), X)
