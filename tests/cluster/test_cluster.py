"""Real fits on a scheduler and two worker processes, on loopback."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress

import numpy as np
import pytest
from distributed import Client, LocalCluster, get_task_stream
from generated import as_texts, planted, recovered
from sklearn.base import clone

import stickbreak as sb
from stickbreak.distributed import connection
from stickbreak.inference.driver import Hooks
from stickbreak.models.base import fitted_model, learn

pytestmark = pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")

COUNTS, TOPICS = planted(6, n_docs=600)


def local_cluster(n_workers):
    return LocalCluster(
        n_workers=n_workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        silence_logs=50,
    )


@pytest.fixture(scope="module")
def client():
    with local_cluster(2) as cluster, Client(cluster, set_as_default=False) as client:
        yield client


def assert_counted_once(model):
    assert fitted_model(model).word_counts.sum(axis=0) == pytest.approx(
        COUNTS.sum(axis=0), rel=1e-5
    )
    assert model.doc_topic_.shape == (600, model.n_components_)


def test_both_workers_sweep_and_lda_finds_the_topics(client):
    model = clone(sb.LDA(8, max_iter=100, tol=0, scheduler=client, random_state=0))
    with get_task_stream(client) as stream:
        model.fit(COUNTS)
    sweeps = [task["worker"] for task in stream.data if task["key"].startswith("stepped")]
    assert sorted(map(sweeps.count, set(sweeps))) == [100, 100]
    assert recovered(TOPICS, model.topic_word_) == 6
    assert_counted_once(model)


def test_the_hdp_splits_and_merges_across_shards(client):
    model = sb.HDP(n_components_init=2, max_iter=200, scheduler=client, n_shards=3, random_state=0)
    model.fit(COUNTS)
    assert (
        recovered(TOPICS, model.topic_word_[fitted_model(model).major])
        == fitted_model(model).major.sum()
        == 6
    )
    assert_counted_once(model)


@pytest.mark.parametrize(
    "model", [sb.LDA(6, seed_words=[[3]]), sb.HDP(n_components_init=9)], ids=str
)
@pytest.mark.parametrize("is_large", [False, True])
def test_the_number_of_shards_changes_nothing(client, model, is_large, monkeypatch):
    monkeypatch.setattr("stickbreak.inference.tokens._LARGE", 1 if is_large else np.inf)
    monkeypatch.setattr("stickbreak.inference.topics.sweeper._LEAST_TO_DRAW", 1)
    model = clone(model).set_params(max_iter=22, random_state=0)
    ways = [{"scheduler": client, "n_shards": n} for n in (1, 2, 16)] + [{}] * is_large
    first, *others = (clone(model).set_params(**way).fit(COUNTS) for way in ways)
    for other in others:
        assert np.array_equal(other.components_, first.components_)
        assert other.trace_.equals(first.trace_)


def test_workers_read_and_prepare_the_files(client, tmp_path, monkeypatch):
    monkeypatch.setattr("stickbreak.parallel.processes._WORTH_A_START", 20_000)
    for number in range(3):
        rows = as_texts(COUNTS[200 * number : 200 * number + 200])
        (tmp_path / f"{number}.csv").write_text("text\n" + "\n".join(rows))
    local = sb.topics(tmp_path, k=2, sweeps=1, jobs=1).documents
    for name in ("sources.loading.read_table", "text.prose.residue.repair"):
        monkeypatch.setattr(f"stickbreak.{name}", None)  # Here, but not on the workers.
    remote = sb.topics(tmp_path, k=2, sweeps=1, scheduler=client).documents
    assert remote[["id", "tokens", "file"]].equals(local[["id", "tokens", "file"]])


@pytest.mark.skipif(os.name == "nt", reason="sends a POSIX signal")
def test_killing_a_worker_changes_nothing(client):
    victim = min(client.run(os.getpid).values())

    def kill(progress):
        if progress.iteration == 57:
            os.kill(victim, signal.SIGKILL)

    model = sb.LDA(
        6, max_iter=70, tol=0, average=False, scheduler=client, n_shards=2, random_state=0
    )
    expected = clone(model).fit(COUNTS).components_
    learn(model, COUNTS, hooks=Hooks(kill))
    assert np.array_equal(model.components_, expected)
    assert_counted_once(model)
    client.wait_for_workers(2)
    assert victim not in client.run(os.getpid).values()


def test_a_killed_client_is_resumed_from_its_checkpoint(client, tmp_path):
    source, address = tmp_path / "in.csv", client.scheduler.address
    source.write_text("text\n" + "\n".join(as_texts(COUNTS)))
    script = (
        "import sys, stickbreak.cli, stickbreak.inference.driver as driver;"
        "driver._CHECKPOINT_SECONDS = 0; stickbreak.cli.main(sys.argv[1:])"
    )
    line = f"topics {source} -k 6 --sweeps 60 --shards 2 --scheduler {address} -o {tmp_path}/parts"
    with subprocess.Popen([sys.executable, "-c", script, *line.split()]) as process:
        written = set()  # The first checkpoint can be seen a moment before it is committed.
        while process.poll() is None and len(written) < 2:
            with suppress(FileNotFoundError):
                written.add((tmp_path / "parts/checkpoint.sbk").stat().st_mtime_ns)
            time.sleep(0.01)
        process.kill()
    assert not (tmp_path / "parts/model.sbk").exists()

    resumed = sb.resume(tmp_path / "parts", scheduler=address)
    whole = sb.topics(source, k=6, sweeps=60, shards=2, scheduler=client)
    assert resumed.documents.equals(whole.documents)


def test_a_worker_of_another_version_is_named(client, monkeypatch):
    monkeypatch.setattr(connection, "__version__", "0.0.1")
    with pytest.raises(sb.InputError, match=r"worker at tcp://127.*same version"):
        sb.LDA(2, scheduler=client).fit(COUNTS)


def test_a_cluster_that_cannot_work_gets_a_clear_error(monkeypatch):
    monkeypatch.setattr(connection, "PATIENCE", 0.5)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(sb.InputError, match="No Dask scheduler answers"):
            sb.LDA(2, scheduler=f"127.0.0.1:{unused.getsockname()[1]}").fit(COUNTS)
    with local_cluster(0) as empty, pytest.raises(sb.InputError, match="no workers"):
        sb.LDA(2, scheduler=empty.scheduler_address).fit(COUNTS)
    with pytest.raises(sb.InputError, match="one machine"):
        sb.HDP(method="franchise", scheduler="127.0.0.1:1").fit(COUNTS)

    monkeypatch.setattr("stickbreak.distributed.find_spec", lambda _: None)
    with pytest.raises(sb.InputError, match=r"stickbreak\[cluster\]"):
        sb.LDA(2, scheduler="127.0.0.1:1").fit(COUNTS)


def test_an_encrypted_address_without_certificates_is_explained():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(sb.InputError, match="certificates"):
            sb.LDA(2, scheduler=f"tls://127.0.0.1:{unused.getsockname()[1]}").fit(COUNTS)


def test_a_scheduler_that_is_lost_between_sweeps_is_reported(client):
    with Client(client.scheduler.address, set_as_default=False) as own:
        hooks = Hooks(lambda progress: progress.iteration == 2 and own.close())
        with pytest.raises(sb.InputError, match="cluster was lost"):
            learn(sb.LDA(2, scheduler=own), COUNTS, hooks=hooks)
