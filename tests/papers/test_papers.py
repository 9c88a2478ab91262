import json
import subprocess
import sys

import h5py
import numpy as np
import pytest
import torch
from PIL import Image
from support import SHARED, needs_data, run

from lipread.errors import ModelError
from lipread.papers.layers import mouth_measures
from lipread.papers.phoneme_cnn import PhonemeCnn
from lipread.papers.vgg import CHANNELS, Vgg
from lipread.papers.word_features import word_block
from lipread.papers.word_lstm import WordLstm


def test_parameter_counts_are_the_papers():
    assert sum(p.numel() for p in PhonemeCnn().parameters()) == 3_050_981
    assert sum(p.numel() for p in WordLstm(512, 51).parameters() if p.requires_grad) == 466_355


def test_words_are_padded_condensed_differenced_and_normalised():
    def shape(values, deltas):
        block = word_block(np.array(values, float)[:, None], deltas)[:, 0]
        assert np.linalg.norm(block) == pytest.approx(1)
        return block / block[0]

    assert shape([1, 2], deltas=False) == pytest.approx([1, 2, 2, 2, 2, 2])
    assert shape([1, 2, 4], deltas=True) == pytest.approx([1, 2, 0, 0, 0, 0])
    assert shape([3, 3, 6, 6, 6, 6, 6, 6, 6], deltas=False) == pytest.approx([1, 5 / 3, 2, 2, 2, 2])


def test_layer_measures_ignore_scale():
    intact, blanked = np.random.default_rng(0).random((2, 9, 5))
    assert mouth_measures(intact, blanked) == pytest.approx(mouth_measures(50 * intact, 50 * blanked))


@pytest.fixture(scope="module")
def face_weights(tmp_path_factory):
    """Random weights in both published layouts: Oxford's takes RGB, and Keras's BGR."""
    folder, weights, before = tmp_path_factory.mktemp("vgg"), {}, 3
    torch.manual_seed(0)
    with h5py.File(folder / "face.h5", "w") as file:
        for name, after in CHANNELS.items():
            kernel = weights[f"{name}.weight"] = torch.randn(after, before, 3, 3) * (2 / 9 / before) ** 0.5
            file[f"{name}/{name}/bias:0"] = weights[f"{name}.bias"] = torch.rand(after)
            file[f"{name}/{name}/kernel:0"] = (kernel.flip(1) if before == 3 else kernel).permute(2, 3, 1, 0).numpy()
            before = after
    torch.save(weights, folder / "face.pth")
    return folder


def test_both_vgg_face_layouts_give_the_same_features(face_weights, frames):
    image = Image.fromarray(frames[0]).resize((32, 32))
    keras, oxford = (Vgg(face_weights / name).features([image])["conv5_3"] for name in ("face.h5", "face.pth"))
    assert keras.shape == (1, 512) and keras.any()
    np.testing.assert_array_equal(keras, oxford)


def test_other_weights_are_refused(clip):
    with pytest.raises(ModelError, match="conv1_1"):
        Vgg(clip)


@pytest.mark.parametrize(("name", "plot"), [("delta-lstm", "speaker-independent.png"), ("layers", "t-sne.png")])
def test_vgg_studies_run(name, plot, corpus, face_weights, tmp_path):
    result = run(
        "paper",
        name,
        corpus,
        "--output",
        tmp_path,
        "--epochs",
        1,
        "--limit",
        5,
        "--side",
        32,
        "--weights",
        face_weights / "face.h5",
    )
    assert result.returncode == 0, result.stderr
    assert "VGG-Face" in json.loads((tmp_path / "results.json").read_text())["notes"][0]
    assert (tmp_path / plot).exists() and (tmp_path / "table.md").read_text("utf-8") in result.stdout


@needs_data
def test_the_phoneme_study_runs_with_a_held_out_speaker(tmp_path):
    speakers = [SHARED / "grid/train" / name for name in ("s2", "s3")]
    result = run(
        "paper",
        "phoneme-cnn",
        *speakers,
        "--output",
        tmp_path,
        *["--limit", "6", "--epochs", "1", "--canvas", "64", "--lstm", "--hold-out", "s3"],
    )
    assert result.returncode == 0, result.stderr
    scores = json.loads((tmp_path / "results.json").read_text())["results"]["held-out s3"]["all_frames"]
    assert 0 < scores["top1"] <= scores["top3"] <= scores["top5"]


def test_the_hub_is_told_nothing_about_this_machine():
    script = """
import huggingface_hub
from lipread.papers import vgg
def download(*_):
    from huggingface_hub.utils import build_hf_headers
    raise SystemExit(build_hf_headers()["user-agent"])
huggingface_hub.hf_hub_download = download
vgg.Vgg()
"""
    sent = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr
    assert "hf_hub/" in sent and "torch/" not in sent
