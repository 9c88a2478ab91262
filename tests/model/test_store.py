import hashlib
import http.server
import json
import threading
from dataclasses import replace

import pytest
import torch
from stand_ins import write_download
from support import NARROW
from typer.testing import CliRunner

import lipread
from lipread import runtime
from lipread.cli import app
from lipread.model import catalogue, store
from lipread.training.avsr import quantising
from lipread.training.avsr.checkpoint import read_checkpoint
from lipread.training.avsr.conversion import convert

CONFIG = json.loads(NARROW.with_name("model.json").read_text())


@pytest.fixture(autouse=True)
def own_home(tmp_path, monkeypatch):
    monkeypatch.setenv("LIPREAD_HOME", str(tmp_path / "home"))


def models(*arguments, typed=None):
    return CliRunner().invoke(app, ["models", *map(str, arguments)], input=typed)


def checkpoint(folder, edit=None, **settings):
    weights = torch.load(NARROW)
    torch.save(edit(weights) if edit else weights, folder / "model.pth")
    (folder / "model.json").write_text(json.dumps([0, 0, CONFIG | settings]))
    return folder / "model.pth"


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """Offers the narrow model from a server that drops its first connection for the weights half way."""
    folder, asked = write_download(NARROW.parent, tmp_path / "served"), []
    contents = {file.relative_to(folder).as_posix(): file.read_bytes() for file in sorted(folder.rglob("model.*"))}

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append((self.path[1:], int(self.headers["Range"][6:-1])))
            body = contents[asked[-1][0]][asked[-1][1] :]
            self.send_response(206)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body[:9000] if asked[-1] == ("model.pth", 0) else body)

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        files = tuple(
            catalogue.RemoteFile(
                name, f"http://127.0.0.1:{server.server_port}/{name}", len(body), hashlib.sha256(body).hexdigest()
            )
            for name, body in contents.items()
        )
        monkeypatch.setitem(catalogue.CATALOGUE, "auto-avsr", replace(catalogue.CATALOGUE["auto-avsr"], files=files))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield contents, asked
        server.shutdown()


def test_get_shows_the_terms_asks_resumes_and_installs(mirror, clip):
    _, asked = mirror
    refused = models("get", "auto-avsr", typed="n\n")
    assert refused.exit_code and not asked and all(w in refused.output for w in ("MB", "Source", "Non-commercial"))
    assert "run the command again" in str(models("get", "auto-avsr", typed="y\n").exception)
    assert models("get", "auto-avsr", "--accept-licence").exit_code == 0
    assert asked[-2:] == [("model.pth", 0), ("model.pth", 9000)] and not store.downloads_folder("auto-avsr").exists()
    reader = lipread.load("auto-avsr", guess=True)
    assert reader.engine.beam.lm_weight and reader.read(clip).text.startswith("Place")


def test_a_download_with_another_checksum_is_discarded(mirror):
    mirror[0]["lm/model.json"] = mirror[0]["lm/model.json"].upper()
    assert "SHA-256" in str(models("get", "auto-avsr", "--accept-licence").exception)
    assert not store.installed() and not list(store.downloads_folder("auto-avsr").rglob("*.json"))


def test_nothing_is_fetched_unasked(mirror):
    with pytest.raises(lipread.ModelError, match="lipread models get auto-avsr"):
        lipread.load("auto-avsr")
    assert "can be had" in models().stdout and not mirror[1]


def test_use_remove_and_a_file_that_outlives_its_base(tmp_path):
    assert models("import", NARROW, "--name", "first", "--exact").exit_code == models("use", "first").exit_code == 0
    assert "first      default" in models().stdout and lipread.load().model.network.engine == "auto-avsr"
    assert "already installed" in str(models("import", NARROW, "--name", "first").exception)
    lipread.Model.load("first").save(tmp_path / "mine")
    assert models("remove", "first").exit_code == 0 and lipread.load().model.network.engine == "small"
    with pytest.raises(lipread.ModelError, match='needs "first"'):
        lipread.Reader(lipread.Model.load(tmp_path / "mine"))
    convert(NARROW, "second", exact=True)
    assert lipread.load(tmp_path / "mine").engine.folder.name == "second"


@pytest.mark.parametrize("name", ["../up", "bundled", "none", "", ".hidden", "a/b"])
def test_names_never_become_other_paths(name):
    for command in (["import", NARROW, "--name", name], ["remove", name]):
        assert isinstance(models(*command).exception, lipread.ModelError)


@pytest.mark.parametrize(
    ("edit", "settings", "message"),
    [
        (None, {"relu_type": "prelu"}, 'relu_type = "prelu" is not implemented'),
        (None, {"transformer_input_layer": "conv1d"}, "transformer_input_layer"),
        (None, {"zero_triu": True}, "zero_triu"),
        (None, {"adim": 256}, "adim = 256"),
        (None, {"labels_type": "unigram5000"}, "--tokens"),
        (None, {"char_list": ["a"]}, "tokens"),
        (lambda w: w | {"fusion.weight": torch.ones(1)}, {}, "fusion.weight"),
        (lambda w: {"state_dict": w}, {}, "flat dictionary"),
        (lambda w: w | {"ctc.ctc_lo.bias": torch.ones(3)}, {}, "ctc.ctc_lo.bias"),
    ],
)
def test_what_is_not_implemented_is_refused_by_name(tmp_path, edit, settings, message):
    with pytest.raises(lipread.ModelError, match=message):
        convert(checkpoint(tmp_path, edit, **settings), "bad")
    assert not list(store.models_folder().iterdir())


def test_no_code_is_run_from_a_checkpoint(tmp_path):
    class Toucher:
        def __reduce__(self):
            return (tmp_path / "touched").touch, ()

    with pytest.raises(lipread.ModelError, match="runs no code"):
        read_checkpoint(checkpoint(tmp_path, lambda weights: weights | {"x": Toucher()}), None)
    assert not (tmp_path / "touched").exists()


@pytest.mark.parametrize("allowed", [0, 9])
def test_a_part_stays_in_float32_if_int8_drifts(monkeypatch, allowed):
    monkeypatch.setattr(quantising, "MAX_DRIFT", allowed)
    trials = convert(NARROW, "m").network.settings["int8"]
    for part in ("encoder", "decoder"):
        quantised = b"MatMulInteger" in (store.models_folder() / "m" / f"{part}.onnx").read_bytes()
        assert quantised == trials[part]["used"] == bool(allowed) and trials[part]["drift"] > 0


def test_a_gpu_is_used_when_there_is_one_but_never_a_remote_service(monkeypatch):
    offered = ["AzureExecutionProvider", "CUDAExecutionProvider", "CPUExecutionProvider"]
    monkeypatch.setattr(runtime.runtime(), "get_available_providers", lambda: offered)
    monkeypatch.setattr(runtime.runtime(), "InferenceSession", lambda graph, options, providers: providers)
    assert runtime.session(b"", gpu=True) == offered[1:]
