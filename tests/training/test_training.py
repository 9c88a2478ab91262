import shutil
import subprocess
import sys
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import torch
from support import OTHER_SENTENCE, SENTENCE, SHARED, free_port, needs_data, run
from synthetic import talking, write_video

import lipread
from lipread.corpus.alignments import read_align
from lipread.corpus.preparation import prepare
from lipread.corpus.recordings import find_recordings, fingerprint
from lipread.engines.small.search import SearchSettings
from lipread.evaluation import evaluate
from lipread.model.network import GRAPH
from lipread.parallel import no_progress
from lipread.training import loop, threads
from lipread.training.avsr.quantising import MAX_DRIFT, drift
from lipread.training.options import TrainOptions
from lipread.training.run import train
from lipread.training.small.batches import BatchSettings
from lipread.training.small.dimming import filmed_dimly
from lipread.training.small.export import described, from_model
from lipread.training.small.fitting import fit
from lipread.training.small.network import NetworkShape, middle_view
from lipread.training.small.plan import pronounced
from lipread.training.small.task import Recipe
from lipread.training.small.timing import aligned
from lipread.training.splitting import split
from lipread.video.mouths import CropSettings
from lipread.writers.text import FORMATS

QUICK = partial(
    fit,
    recipe=Recipe(batches=BatchSettings(windows=4, plain_share=1)),
    shape=NetworkShape(channels=(8, 16, 16), strides=(2, 2, 2), width=64, dilations=(1, 2)),
)


@pytest.fixture(scope="module")
def examples(corpus):
    return prepare(find_recordings([corpus]), CropSettings()).examples


def test_learns_from_nothing(examples):
    trained = train(examples, TrainOptions(steps=200), fitter=QUICK)
    assert trained.verdict.after.word_error <= 0.2 and trained.model.voice is None
    assert trained.curve[-1]["validation_loss"] < trained.curve[0]["validation_loss"]


def test_a_stopped_run_resumes_to_the_same_weights(examples, monkeypatch):
    monkeypatch.setattr(loop, "CHECKPOINT_EVERY_S", 0)
    # Sums round differently with another number of threads.
    monkeypatch.setattr(threads, "BUSY_BELOW", 0)
    options, shown = TrainOptions(steps=8), []

    def stop(done, total):
        if done >= 0.5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(examples, options, stop, QUICK)
    resumed = train(examples, options, lambda done, total: shown.append(done), QUICK)
    assert len(shown) == 4
    assert resumed.model.network.parts[GRAPH] == train(examples, options, fitter=QUICK).model.network.parts[GRAPH]


def test_the_exported_network_is_the_trained_one_and_the_bundled_int8_one_is_near_it(reader, examples):
    crops, network = examples[0].crops(), from_model(reader.model).eval()
    with torch.no_grad():
        phonemes, embedding, _ = (output[0].numpy() for output in network(middle_view(torch.from_numpy(crops)[None])))
    saved = described(network, np.zeros((3, phonemes.shape[-1])), SearchSettings())
    exported = lipread.Reader(replace(reader.model, network=saved))
    np.testing.assert_allclose(exported.outputs(crops).phonemes, phonemes, atol=2e-3)
    assert drift(embedding, reader.outputs(crops).embedding) < MAX_DRIFT


def test_validation_never_overlaps_training(examples):
    training, validation = split(examples, ("bob",))
    assert len(training) + len(validation) == 12 and not set(training) & set(validation)
    assert {example.speaker for example in training} == {"ann"}


def test_validation_prefers_whole_sentences(examples):
    cut_short = [replace(example, whole=False) for example in examples[2:]]
    assert set(split([*examples[:2], *cut_short], ())[1]) == set(examples[:2])


def test_silent_mouthing_is_timed_by_the_network(reader, clip, tmp_path):
    words = read_align(clip.with_suffix(".align"))[0]
    shutil.copy(clip, tmp_path)
    (tmp_path / "clip.txt").write_text(" ".join(word.word for word in words))
    (example,), lexicon = pronounced(prepare(find_recordings([tmp_path]), CropSettings()).examples, None, reader.model)
    timed = aligned(example, from_model(reader.model), lexicon)
    assert [word.end for word in timed.words] == pytest.approx([word.end for word in words], abs=0.1)


def test_training_further_keeps_phrases_and_voice(examples, phrase_folder):
    start = lipread.teach(phrase_folder)
    model = train(examples, TrainOptions(start, steps=2)).model
    assert (model.phrases, model.voice) == (
        start.phrases,
        start.voice,
    ) and model.network.identity != start.network.identity


def test_two_processes_learn_as_one_does(corpus, tmp_path):
    changes = []
    for count in (1, 2):
        command = (
            f"-m torch.distributed.run --nproc-per-node {count} --master-addr 127.0.0.1 --master-port {free_port()}"
        )
        command += " -m lipread train --steps 4"
        output = tmp_path / f"{count}.lipread"
        result = subprocess.run(
            [sys.executable, *command.split(), corpus, "--output", output], capture_output=True, text=True, timeout=300
        )
        assert result.returncode == 0, result.stderr
        assert result.stdout.count("Word error:") == 1
        changes.append(
            from_model(lipread.Model.load(output)).picture[3].weight
            - from_model(lipread.Model.load()).picture[3].weight
        )
    assert 0.2 < torch.cosine_similarity(changes[0].flatten(), changes[1].flatten(), dim=0) < 0.999


def test_validation_covers_every_speaker_first_and_prefers_clips_that_the_start_never_saw(examples, reader):
    seen = {"recordings": [fingerprint(example.video) for example in examples[2:]]}
    validation = split(examples, ("bob",), replace(reader.model, provenance=seen))[1]
    assert [example.speaker for example in validation[:2]] == ["ann", "bob"]
    assert {example for example in validation if example.speaker == "ann"} == set(examples[:2])


def test_training_ends_with_a_verdict_and_its_own_confidence(corpus, tmp_path):
    (shutil.copytree(corpus, tmp_path / "clips") / "ann/broken.mp4").touch()
    verdict = run("train", tmp_path / "clips", "--from", "none", "--steps", 2, "--output", tmp_path / "m").stdout
    for part in ("from 12 videos; left out 1", "Phonemes right in speech", "by chance, 8%", "nothing yet", "Next:"):
        assert part in verdict
    assert lipread.Model.load(tmp_path / "m").calibration != lipread.Model.load().calibration
    assert lipread.load(tmp_path / "m").read(corpus / "ann/0.mp4").text == ""


@pytest.mark.parametrize(
    ("script", "cause"),
    [("thank you all for coming " * 8, "40 words cannot be said"), ("good morning to you all", "the lips clearly say")],
)
def test_a_script_that_does_not_fit_a_silent_video_is_refused(clip, tmp_path, script, cause):
    shutil.copy(clip, tmp_path)
    (tmp_path / "clip.txt").write_text(script)
    corpus = TrainOptions(lipread.Model.load()).prepared(find_recordings([tmp_path]), False, no_progress)
    assert not corpus.examples and cause in corpus.skipped[0]


@pytest.mark.parametrize("kind", ["srt", "vtt"])
def test_subtitles_beside_a_silent_video_time_its_sentences(reader, frames, tmp_path, kind):
    video = write_video(tmp_path / "talk.mp4", [*frames, *talking("zero two")[0], *talking(OTHER_SENTENCE)[0]])
    first, *_, last = lipread.read(video, guess=True).segments
    (tmp_path / f"talk.{kind}").write_text(FORMATS[kind](lipread.Transcript("", 9, (first, last))))
    examples = prepare(find_recordings([tmp_path]), CropSettings()).examples
    assert [example.text for example in examples] == [SENTENCE, OTHER_SENTENCE]
    assert examples[1].start / 25 == pytest.approx(last.start - 0.5, abs=0.05)
    assert train(examples, TrainOptions(reader.model, steps=1)).model.provenance["steps"] == 1


@needs_data
def test_a_minute_of_a_new_face_helps(reader):
    recordings = find_recordings([SHARED / "grid/new-face/adapt"])
    adapted = train(prepare(recordings, CropSettings()).examples, TrainOptions(reader.model, steps=150)).model
    before, after = (
        evaluate(SHARED / "grid/new-face/test", lipread.Reader(model, guess=True), phonemes=False).summary()
        for model in (reader.model, adapted)
    )
    assert after["wer"] < min(0.25, 0.75 * before["wer"])


def test_dim_crops_keep_their_level_and_lose_detail(reader, clip):
    crops = reader.crops(clip)[0].crops[:24].astype(np.float32)
    dim = filmed_dimly(crops, np.random.default_rng(0))
    assert dim.shape == crops.shape and abs(dim.mean() - crops.mean()) < 1
    assert 0.5 < np.abs(dim - crops).mean() < 8
