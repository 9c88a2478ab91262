"""A copy of a video, with captions drawn on it or with a new sound. Its colours and their tags are kept."""

import heapq
from bisect import bisect
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import accumulate, chain
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.container import InputContainer, OutputContainer
from av.sidedata.sidedata import Type
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

from lipread.files import StrPath
from lipread.language.subtitles import Cue
from lipread.parallel import Progress, no_progress
from lipread.video.picture import Picture
from lipread.video.source import FPS, Video, opened, video_stream
from lipread.writers.captioning import draw_caption

VIDEO_OUTPUTS = (".mp4", ".mov", ".mkv")
TIME_BASE = Fraction(1, 90_000)
CAPTION_LINGERS_S = 0.5
COPIED_CODECS = ("h264", "hevc")
COLOUR_TAGS = ("colorspace", "color_range", "color_primaries", "color_trc")
SMPTE_170M = 6
Packets = Iterator[av.Packet[Any]]


def write_copy(
    source: StrPath, output: Path, captions: Sequence[Cue] = (), progress: Progress = no_progress, quick: bool = False
) -> None:
    """With no sound. A quick copy is coarser, and any browser can play it."""
    # An absolute path, which FFmpeg cannot take for a URL.
    with av.open(output.absolute(), "w") as container:
        _write(container, _encoded(container, Video(source, progress=progress), captions, quick))


def write_voiced(source: StrPath, output: Path, sound: Path) -> None:
    """The pictures are copied as they are where that can be done, and encoded again where not."""
    with suppress(av.FFmpegError, ValueError):
        if Path(source).is_file():
            with opened(source) as original, av.open(output.absolute(), "w") as container:
                return _with_sound(container, _copied(container, original), sound)
    with av.open(output.absolute(), "w") as container:
        return _with_sound(container, _encoded(container, Video(source), ()), sound)


def _with_sound(container: OutputContainer, pictures: Packets, sound: Path) -> None:
    # The pictures' track is made with their first packet, and should come first.
    pictures = chain([next(pictures)], pictures)
    with opened(sound) as recording:
        track = container.add_stream("aac", recording.streams.audio[0].codec_context.rate, layout="mono")
        sounds = (packet for frame in chain(recording.decode(audio=0), [None]) for packet in track.encode(frame))
        _write(container, heapq.merge(pictures, sounds, key=lambda packet: (packet.dts or 0) * packet.time_base))


def _write(container: OutputContainer, packets: Iterable[av.Packet[Any]]) -> None:
    for packet in packets:
        container.mux(packet)


def _copied(container: OutputContainer, original: InputContainer) -> Packets:
    """Raises ValueError for a track that players may not know, or whose stamps reading would have had to mend."""
    stream = video_stream(original)
    if stream is None or stream.codec_context.name not in COPIED_CODECS or stream.start_time is None:
        raise ValueError
    copy = container.add_stream_from_template(stream)
    stamps: set[int] = set()
    for packet in original.demux(stream):
        if packet.size:
            if packet.pts is None or packet.pts in stamps:
                raise ValueError
            stamps = {packet.pts, *sorted(stamps)[-16:]}
            packet.pts -= stream.start_time
            packet.dts = None if packet.dts is None else packet.dts - stream.start_time
            packet.stream = copy
            yield packet
    if not stamps:
        raise ValueError


def _encoded(container: OutputContainer, video: Video, captions: Sequence[Cue], quick: bool = False) -> Packets:
    latest_ends = list(accumulate((cue.end + CAPTION_LINGERS_S for cue in captions), max))
    stream, reformatter = None, VideoReformatter()
    for picture in video:
        stream = stream or _stream_like(container, picture, quick)
        frame = _converted(picture.frame, stream.codec_context, reformatter)
        begun = captions[bisect(latest_ends, picture.time) : bisect(captions, (picture.time, np.inf, ""))]
        # The last cue lingers only until another takes its place.
        shown = [cue for cue in begun if cue.end > picture.time] or begun[-1:]
        if lines := tuple(line for cue in shown for line in cue.text.splitlines()):
            draw_caption(frame, picture.layout, lines)
        frame.pts, frame.time_base, frame.pict_type = round(picture.time / TIME_BASE), TIME_BASE, 0
        yield from stream.encode(frame)
    yield from stream.encode() if stream else ()


def _stream_like(container: OutputContainer, picture: Picture, quick: bool) -> av.VideoStream:
    frame = picture.frame
    options = {"preset": "ultrafast", "crf": "24"} if quick else {"preset": "veryfast", "crf": "12"}
    stream = container.add_stream("libx264", FPS, options=options)
    encoder, deep = stream.codec_context, frame.format.components[0].bits > 8 and not quick
    encoder.width, encoder.height = frame.width + frame.width % 2, frame.height + frame.height % 2
    encoder.pix_fmt, encoder.thread_type = "yuv420p10le" if deep else "yuv420p", "AUTO"
    stream.time_base = encoder.time_base = TIME_BASE
    encoder.sample_aspect_ratio = Fraction(abs(picture.layout.right)).limit_denominator(1000)
    for tag in COLOUR_TAGS:
        setattr(encoder, tag, getattr(frame, tag))
    if frame.format.name.startswith(("yuvj", "gray")):
        encoder.color_range = ColorRange.JPEG
    elif frame.format.is_rgb or frame.format.has_palette:
        encoder.colorspace, encoder.color_range = SMPTE_170M, ColorRange.MPEG
    if matrix := frame.side_data.get(Type.DISPLAYMATRIX):
        stream.set_display_matrix(np.frombuffer(bytes(matrix), np.int32).tolist())
    return stream


def _converted(frame: av.VideoFrame, encoder: av.VideoCodecContext, reformatter: VideoReformatter) -> av.VideoFrame:
    """In the encoder's size and layout of planes, with its levels left as they are."""
    if frame.format.is_rgb or frame.format.has_palette:
        levels: dict[str, Any] = {"dst_colorspace": Colorspace.ITU601, "dst_color_range": encoder.color_range}
    else:
        levels = {"src_color_range": encoder.color_range, "dst_color_range": encoder.color_range}
    return reformatter.reformat(frame, encoder.width, encoder.height, encoder.pix_fmt, **levels)
