"""Time lipread beside its peers, and each feature on small and large inputs. Run it on an idle machine."""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import time
from functools import partial

import numpy as np
import psutil
from common import CLIP_S, clips_in, colour_frames, command, join, main, said, timed, words_of
from PIL import Image
from synthetic import write_video

import lipread
from lipread.corpus.metrics import word_error
from lipread.reader import HELPED_FROM
from lipread.training.heap import memory_reused
from lipread.video.source import Video

TURNS = 25


def peers(data, scratch):
    import peers
    import torch

    torch.set_num_threads(1)
    clips, reader = clips_in(data / "grid/test"), lipread.load()
    # Five times over, so that lipread is timed for about as long as its nearest rival.
    many = [clip for clip in clips for _ in range(5)]
    pipelines = {
        "lipread on all cores": (reader.read_many, many),
        "lipread on one thread": (partial(map, reader._read_alone), many),
        "(b) face mesh and LipNet": (partial(map, peers.mesh_lipnet), clips[:100]),
        "decoding alone": (partial(map, peers.decode_only), clips),
        "(a) dlib and LipNet": (partial(map, peers.dlib_lipnet), clips[:5]),
        "(c) VGG and LSTM": (partial(map, peers.vgg_lstm), clips[:1]),
    }
    spent = {name: np.zeros(2) for name in pipelines}
    # Start-up is left out for all: loading networks, and starting our helper processes.
    for pipeline, own in pipelines.values():
        list(pipeline(own[:2]))
    # In short turns, since a shared machine's speed drifts from second to second.
    for turn in range(TURNS):
        # Helpers leave while a slow peer has its turn.
        list(reader.read_many(clips[:HELPED_FROM]))
        for name, (pipeline, own) in pipelines.items():
            spent[name] += np.array(timed(lambda run=pipeline, part=own[turn::TURNS]: list(run(part)))) / len(own)
    for name, (wall, cpu) in spent.items():
        alone, helped = (cpu / spent[f"lipread on {cores}"][1] for cores in ("one thread", "all cores"))
        print(
            f"{name}: {cpu * 1000:.0f} ms of CPU a clip, {alone:.2f} times ours on one thread and {helped:.2f} on all"
            f" cores; {wall * 1000:.0f} ms on the clock"
        )


def full_hd(data, scratch):
    import peers

    # Real footage, with grain added so that it takes about the bit rate of a camera's file.
    random = np.random.default_rng(0)
    frames = [np.asarray(Image.fromarray(f).resize((1920, 1080))) for f in colour_frames(data / "speech/address3.mp4")]
    grain = random.integers(0, 6, (7, 1080, 1920, 1), np.uint8)
    video = write_video(scratch / "hd.mp4", [np.minimum(f, 249) + grain[i % 7] for i, f in enumerate(frames)], 30)
    reader = lipread.load()
    ours, alone = (
        min(timed(work)[1] for _ in range(3))
        for work in (lambda: list(reader.read_many([video])), lambda: peers.decode_only(video))
    )
    megabits = video.stat().st_size * 8 / 1e6 / (len(frames) / 30)
    print(f"1080p at {megabits:.0f} Mbit/s: {ours:.2f} s of CPU, {ours / alone:.2f} times decoding alone")


def cold_start(data, scratch):
    for arguments in (["--help"], ["read", clips_in(data / "grid/test")[0]]):
        print(f"lipread {arguments[0]}: {np.median([command(*arguments)[0] for _ in range(7)]):.2f} s")


def long_video(data, scratch):
    test = clips_in(data / "grid/test", "*.mp4")
    texts = [transcript.text for transcript in lipread.load().read_many(test)]
    print(f"separate clips: WER {word_error(zip(map(said, test), texts, strict=True))}")
    for minutes in (6, 60):
        clips = (test * 8)[: minutes * 60 // CLIP_S]
        video, script = join(clips, scratch / f"{minutes}.mkv"), scratch / "script.txt"
        script.write_text("\n".join(map(said, clips)))
        seconds, peak, text = command("read", video)
        print(
            f"read {minutes} min: {seconds:.1f} s, {peak:.0f} MB,"
            f" WER {word_error([(script.read_text(), text)]).value:.1%}"
        )
        print("label {} min: {:.1f} s, {:.0f} MB".format(minutes, *command("label", video, "--script", script)))


def features(data, scratch):
    test = clips_in(data / "grid/test", "*.mp4")
    long = join(test[:100], scratch / "long.mkv")
    jobs = {
        "voice, 3 s": ["voice", test[0], "--output", scratch / "a.wav"],
        "voice, 5 min": ["voice", long, "--output", scratch / "b.wav"],
        "open vocabulary, 3 s": ["read", test[0], "--open-vocabulary"],
        "open vocabulary, 5 min": ["read", long, "--open-vocabulary"],
        "label, 3 s": ["label", data / "speech/address6.mp4", "--script", data / "speech/address6.txt"],
        "teach, 60 takes": ["teach", data / "phrases/teach", "--output", scratch / "m.lipread"],
        "read 1 take of a phrase": ["read", clips_in(data / "phrases/test")[0], "--model", scratch / "m.lipread"],
        "read 140 takes": ["read", data / "phrases/test", "--model", scratch / "m.lipread"],
        "evaluate 155 clips, words only": ["evaluate", data / "grid/test", "--no-phonemes"],
    }
    for name, arguments in jobs.items():
        print(f"{name}: {command(*arguments)[0]:.1f} s")


def live(data, scratch):
    """Ten minutes of 720p frames. The delay is the video that must pass, plus the time to work on its last frame."""
    clips, reader = (clips_in(data / "grid/test", "*.mp4") * 2)[:200], lipread.load()
    clock = {"frames": 0, "work": 0.0}

    def camera():
        picture = np.full((720, 1280), 120, np.uint8)
        for clip in clips:
            for frame in Video(clip):
                picture[72:648, 280:1000] = frame.frame.to_ndarray(format="gray").repeat(2, axis=0).repeat(2, axis=1)
                clock.update(frames=clock["frames"] + 1, given=time.perf_counter())
                yield picture.copy()
                clock["work"] += time.perf_counter() - clock["given"]

    delays, memory, texts = [], [], []
    for segment in reader.stream(camera()):
        if segment.words:
            end = segment.start // CLIP_S * CLIP_S + words_of(clips[int(segment.start // CLIP_S)])[-1].end
            delays.append(clock["frames"] / 25 - end + time.perf_counter() - clock["given"])
            memory.append(psutil.Process().memory_info().rss / 1e6)
            texts.append(segment.text)
    halves = [np.percentile(half, 95) for half in np.array_split(delays, 2)]
    print("delay, 95th percentile: {:.2f} s in the first half, {:.2f} s in the second".format(*halves))
    print(
        f"{clock['work'] / len(clips) / CLIP_S:.0%} of a core;"
        f" {memory[len(memory) // 10]:.0f} MB after a minute, {memory[-1]:.0f} at the end"
    )
    for way, read in (("live", texts), ("files", [transcript.text for transcript in reader.read_many(clips)])):
        print(f"WER {way}: {word_error([(' '.join(map(said, clips)), ' '.join(read))]).value:.1%}")


@memory_reused()
def training(data, scratch):
    import peers
    import torch

    from lipread.corpus.preparation import prepare
    from lipread.corpus.recordings import find_recordings
    from lipread.parallel import cores
    from lipread.training.devices import fast_precision
    from lipread.training.loop import Loop
    from lipread.training.small.batches import Batches
    from lipread.training.small.network import LipNetwork, NetworkShape
    from lipread.training.small.task import PhonemeTask, Recipe
    from lipread.video.mouths import CropSettings

    torch.set_num_threads(cores())
    examples, recipe = prepare(find_recordings([data / "grid/train"]), CropSettings()).examples, Recipe()
    network = LipNetwork(NetworkShape()).to(memory_format=torch.channels_last)
    loop = Loop(PhonemeTask(network, recipe, Batches(examples, recipe.batches), []), 0)
    loop.step(0.1)
    seconds = timed(lambda: [loop.step(0.1) for _ in range(20)])[0]
    print(
        f"lipread, with augmentation:"
        f" {20 * recipe.batches.windows * recipe.batches.frames / 75 / seconds:.1f} clips' frames a second"
    )
    lipnet = peers.LipNet()
    lipnet.convolutions.to(memory_format=torch.channels_last_3d)
    optimiser = torch.optim.Adam(lipnet.parameters(), fused=True)
    clips = torch.rand(8, 3, 75, 50, 100).to(memory_format=torch.channels_last_3d)

    def step():
        with fast_precision(clips.device):
            letters = lipnet(clips).float().log_softmax(-1).transpose(0, 1)
        optimiser.zero_grad()
        torch.nn.functional.ctc_loss(letters, torch.ones(8, 25, dtype=torch.long), [75] * 8, [25] * 8).backward()
        optimiser.step()

    step()
    print(f"LipNet, with none: {8 / min(timed(step)[0] for _ in range(2)):.1f} clips a second")


def large_corpus(data, scratch):
    """Ten links to each clip, under as many speakers' names; they share the clip's cache entry."""
    for copy in range(10):
        for speaker in (data / "grid/train").iterdir():
            (scratch / f"{speaker.name}-{copy}").symlink_to(speaker.resolve())
    for name, folder in (("882", data / "grid/train"), ("8,820", scratch)):
        seconds, peak, _ = command(
            "train", folder, "--from", "none", "--steps", 40, "--output", scratch / f"{name}.lipread"
        )
        print(f"40 steps on {name} clips: {seconds:.0f} s, {peak:.0f} MB")


if __name__ == "__main__":
    main(__doc__, peers, full_hd, cold_start, long_video, features, live, training, large_corpus)
