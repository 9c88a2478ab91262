"""Other lip readers' pipelines. Their weights cannot be had, so the networks are untrained copies of their shapes."""

import io
import warnings
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import av
import numpy as np
import onnxruntime
import torch
from PIL import Image
from torch import nn

from lipread.papers.frames import with_faces
from lipread.papers.vgg import Vgg
from lipread.papers.word_features import word_block
from lipread.papers.word_lstm import WordLstm
from lipread.video.picture import Box


class LipNet(nn.Module):
    """Assael and others (2016): three 3D convolutions and two bidirectional GRUs, on 100x50 colour crops."""

    def __init__(self):
        super().__init__()
        layers = []
        for before, after, kernel, stride in ((3, 32, 5, 2), (32, 64, 5, 1), (64, 96, 3, 1)):
            convolution = nn.Conv3d(
                before, after, (3, kernel, kernel), (1, stride, stride), (1, kernel // 2, kernel // 2)
            )
            layers += [convolution, nn.ReLU(), nn.MaxPool3d((1, 2, 2))]
        self.convolutions = nn.Sequential(*layers)
        self.recurrent = nn.GRU(96 * 3 * 6, 256, 2, batch_first=True, bidirectional=True)
        self.letters = nn.Linear(512, 28)

    def forward(self, clips):
        return self.letters(self.recurrent(self.convolutions(clips).transpose(1, 2).flatten(2).float())[0])


@cache
def _lipnet():
    with warnings.catch_warnings(action="ignore"):
        example = (torch.zeros(1, 3, 75, 50, 100),)
        torch.onnx.export(
            LipNet().eval(),
            example,
            file := io.BytesIO(),
            input_names=["x"],
            dynamic_axes={"x": {2: "t"}},
            dynamo=False,
        )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(file.getvalue(), options)


def _letters(crops):
    return _lipnet().run(None, {"x": np.array(crops, np.float32).transpose(3, 0, 1, 2)[None] / 255})[0].argmax(-1)


def _mouth(image, x, y):
    return np.asarray(image.crop((x - 50, y - 25, x + 50, y + 25)))


@cache
def _dlib():
    import dlib

    models = Path(find_spec("face_recognition_models").origin).with_name("models")
    return dlib.get_frontal_face_detector(), dlib.shape_predictor(str(models / "shape_predictor_68_face_landmarks.dat"))


def decode_only(video):
    with av.open(video) as container:
        container.streams.video[0].codec_context.thread_count = 1
        return sum(1 for _ in container.decode(video=0))


def dlib_lipnet(video):
    (detector, predictor), crops = _dlib(), []
    with av.open(video) as container:
        for frame in container.decode(video=0):
            pixels = frame.to_ndarray(format="rgb24")
            for face in list(detector(pixels, 0))[:1]:
                lips = list(predictor(pixels, face).parts())[48:]
                crops.append(_mouth(Image.fromarray(pixels), *np.mean([(p.x, p.y) for p in lips], axis=0).round()))
    return _letters(crops)


def mesh_lipnet(video):
    # Grey crops by our own quick route, which spares this peer a colour conversion.
    crops = [picture.patch(Box(face.mouth, face.head.across), 100, 50) for picture, face in with_faces(video) if face]
    return _letters(np.repeat(np.array(crops)[..., None], 3, axis=3))


@cache
def _vgg():
    return Vgg(), WordLstm(512, 51)


def vgg_lstm(video):
    vgg, lstm = _vgg()
    with av.open(video) as container:
        features = vgg.features([frame.to_image().resize((224, 224)) for frame in container.decode(video=0)])["conv5_3"]
    with torch.no_grad():
        return lstm(torch.from_numpy(np.stack([word_block(part, True) for part in np.array_split(features, 6)])))
