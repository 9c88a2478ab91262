"""Crops as a camera would give them in poor light, where compression erases the lips' faint movements."""

import av
import numpy as np

from lipread.arrays import Floats

GAINS, QUANTISERS = (0.15, 0.6), (17, 27)
BLACK = 16


def filmed_dimly(crops: Floats, random: np.random.Generator) -> Floats:
    """(frames, height, width): darkened, put through H.264, and brightened again."""
    gain = np.float32(np.exp(random.uniform(*np.log(GAINS))))
    encoder, decoder = av.CodecContext.create("libx264", "w"), av.CodecContext.create("h264", "r")
    encoder.height, encoder.width = crops.shape[1:]
    encoder.pix_fmt, encoder.thread_count, decoder.thread_count = "gray", 1, 1
    encoder.options = {"qp": str(random.integers(*QUANTISERS)), "preset": "veryfast"}
    dim = (crops * gain + BLACK + 0.5).clip(0, 255).astype(np.uint8)
    frames = [av.VideoFrame.from_ndarray(pixels, "gray") for pixels in dim]
    packets = [packet for frame in (*frames, None) for packet in encoder.encode(frame)]
    planes = [frame.to_ndarray()[: crops.shape[1]] for packet in (*packets, None) for frame in decoder.decode(packet)]
    return (np.array(planes, np.float32) - BLACK) / gain
