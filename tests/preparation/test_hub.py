"""Models on the hub, through the hub's own client and a small server on this machine."""

import hashlib
import json
import logging
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers
from helpers import retrained
from huggingface_hub import constants
from safetensors.torch import load_file

from ssp_encode import ProgramError, embed

COMMIT = "a" * 40


class Hub(BaseHTTPRequestHandler):
    """Serves the folder ``repository`` as the model lab/tiny."""

    def do_HEAD(self):
        self.server.requests.append((self.command, self.path))
        files = sorted(Path("repository").iterdir())
        if "/tree/" in self.path:
            listing = [
                {"type": "file", "path": file.name, "size": file.stat().st_size, "oid": "0"} for file in files
            ]
            body = json.dumps(listing).encode()
        elif self.path.startswith("/api/"):
            listing = [{"rfilename": file.name} for file in files]
            body = json.dumps({"id": "lab/tiny", "sha": COMMIT, "siblings": listing}).encode()
        else:
            body = Path("repository", self.path.rpartition("/")[2]).read_bytes()
        self.send_response(200)
        self.send_header("X-Repo-Commit", COMMIT)
        self.send_header("ETag", hashlib.sha256(body).hexdigest())
        self.send_header("Content-Length", len(body))
        self.end_headers()
        return body

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def hub(tiny, monkeypatch):
    shutil.copytree(tiny, "repository")
    server = ThreadingHTTPServer(("127.0.0.1", 0), Hub)
    server.requests = []
    address = f"http://127.0.0.1:{server.server_port}"
    monkeypatch.setattr(constants, "ENDPOINT", address)
    monkeypatch.setattr(
        constants, "HUGGINGFACE_CO_URL_TEMPLATE", address + "/{repo_id}/resolve/{revision}/{filename}"
    )
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(Path("hub").resolve()))
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    threading.Thread(target=server.serve_forever, args=[0.01]).start()
    yield server
    server.shutdown()
    server.server_close()


def downloads(hub):
    return [
        path.rpartition("/")[2] for method, path in hub.requests if method == "GET" and "/resolve/" in path
    ]


def values(model):
    return embed(["MKV"], model, name="t").track("t.2")


def as_bin():
    torch.save(load_file("repository/model.safetensors"), "repository/pytorch_model.bin")


def test_a_model_is_fetched_once_and_then_needs_no_network(hub, tiny, caplog):
    as_bin()
    np.testing.assert_array_equal(values("lab/tiny"), values(tiny))
    assert "model.safetensors" in downloads(hub) and "pytorch_model.bin" not in downloads(hub)
    hub.requests.clear()
    np.testing.assert_array_equal(values("lab/tiny"), values(tiny))
    assert hub.requests == []


def test_weights_in_the_older_format_are_announced_and_no_converted_copy_is_asked_for(hub, tiny, caplog):
    as_bin()
    Path("repository/model.safetensors").unlink()
    with Path("repository/pytorch_model.bin").open("wb") as file:
        torch.save(load_file(tiny / "model.safetensors") | {"pooler.unused": torch.zeros(750_000)}, file)
    with caplog.at_level(logging.INFO, "ssp_encode"):
        np.testing.assert_array_equal(values("lab/tiny"), values(tiny))
    assert "downloading lab/tiny (3 MB)" in caplog.text
    assert not [path for _, path in hub.requests if "safetensors" in path or "discussions" in path]


def test_a_download_that_lacks_a_shard_is_completed(hub, tiny):
    Path("repository/model.safetensors").unlink()
    transformers.EsmModel.from_pretrained(tiny).save_pretrained("repository", max_shard_size="10KB")
    values("lab/tiny")
    shard = next(Path("hub").glob("**/model-00002-*"))
    shard.resolve().unlink()
    shard.unlink()
    hub.requests.clear()
    np.testing.assert_array_equal(values("lab/tiny"), values(tiny))
    assert downloads(hub) == [shard.name]


def test_an_absent_model_without_a_network_says_how_to_fetch_it(hub):
    hub.shutdown()
    hub.server_close()
    with pytest.raises(
        ProgramError, match=f"not on this machine.*hf download lab/absent --revision {COMMIT}"
    ):
        embed(["MKV"], "lab/absent", revision=COMMIT)


def test_another_revision_is_embedded_again(hub, tiny):
    model = Path("hub/models--lab--tiny")
    shutil.copytree(tiny, model / "snapshots" / ("a" * 40))
    retrained(tiny, model / "snapshots" / ("b" * 40))
    (model / "refs").mkdir()
    tracks = []
    for commit in ("a" * 40, "b" * 40):
        (model / "refs/main").write_text(commit)
        data = embed(["MKV"], "lab/tiny", cache="cache")
        assert data.info()["track_details"]["tiny.2"]["origin"]["revision"] == commit
        tracks.append(data.track("tiny.2"))
    assert not np.array_equal(*tracks)
