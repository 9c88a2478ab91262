"""Measure training: from nothing, on a new face, on a webcam's recording, and with each of several things changed."""

import json
from functools import partial

import numpy as np
from common import clips_in, command, join, main, said

import lipread
from lipread.corpus.metrics import matched_words, word_error
from lipread.corpus.preparation import prepare
from lipread.corpus.recordings import find_recordings
from lipread.evaluation import evaluate
from lipread.language.words import spoken_words
from lipread.training.options import TrainOptions
from lipread.training.run import train
from lipread.training.small.fitting import fit
from lipread.training.small.network import NetworkShape
from lipread.video.mouths import CropSettings

STEPS = 800
UNSEEN = ("green", "five", "soon")


def _trained(folders, options, script=None, keep=lambda example: True, fitter=None):
    examples = prepare(find_recordings(folders, script), CropSettings()).examples
    return train([example for example in examples if keep(example)], options, fitter=fitter)


def _pairs(model, folder, **options):
    clips = clips_in(folder)
    return [
        (said(c), " ".join(word.word for word in t.words))
        for c, t in zip(clips, lipread.Reader(model, **options).read_many(clips), strict=True)
    ]


def five_minutes(data, scratch):
    model = _trained([data / "grid/train/s1"], TrainOptions(minutes=5)).model
    print(f"{model.provenance['steps']} steps: WER {word_error(_pairs(model, data / 'grid/test'))}")


def adaptation(data, scratch):
    model = _trained([data / "grid/new-face/adapt"], TrainOptions(lipread.Model.load(), minutes=2)).model
    print(
        f"{model.provenance['steps']} steps: WER {word_error(_pairs(model, data / 'grid/new-face/test', guess=True))}"
    )


def webcam(data, scratch):
    """Default settings, on a real recording of free English."""
    folder, model = data / "free-english", scratch / "her.lipread"
    seconds, _, verdict = command("train", folder / "train", "--output", model)
    print(f"{verdict}Trained in {seconds:.0f} s, preparation included")
    scripts = {clip: clip.with_suffix(".txt").read_text(encoding="utf-8") for clip in clips_in(folder, "*.mkv")}
    (scratch / "list.txt").write_text("\n".join(" ".join(text.split()) for text in scripts.values()), encoding="utf-8")
    tests = clips_in(folder / "test", "*.mkv")
    for guess in (True, False):
        texts = [t.text for t in lipread.load(model, grammar=scratch / "list.txt", guess=guess).read_many(tests)]
        stated = [(t, " ".join(spoken_words(scripts[clip]))) for t, clip in zip(texts, tests, strict=True) if t]
        print(f"{guess=}: {len(stated)} of {len(tests)} stated, {sum(text == true for text, true in stated)} right")
        print(*(f"  {text!r} for {true!r}" for text, true in stated if text != true), sep="\n")
    for way in (["--guess"], ["--no-phonemes"]):
        figures = json.loads(command("evaluate", folder / "test", "--model", model, *way, "--format", "json")[2])
        print("open vocabulary", way, {key: figures[key] for key in ("wer", "stated_share", "phonemes", "lag_s")})


def moved_sound(data, scratch):
    """Clips of s1 with plain scripts, as they are and with each one's sound early by 0 to 250 ms, from nothing."""
    clips, random = clips_in(data / "grid/train/s1", "*.mp4"), np.random.default_rng(0)
    for name, most_s in (("unmoved", 0), ("moved", 0.25)):
        (scratch / name).mkdir()
        for clip in clips:
            join([clip], scratch / name / f"{clip.stem}.mkv", sound_early_s=random.uniform(0, most_s))
            (scratch / name / f"{clip.stem}.txt").write_text(said(clip))
        trained = _trained([scratch / name], TrainOptions(steps=STEPS))
        scored = evaluate(data / "grid/test", lipread.Reader(trained.model, guess=True)).summary()
        print(
            f"{name}: lag {trained.verdict.lag_s} s, WER {scored['wer']:.1%}, phonemes",
            scored["phonemes"]["speech_frames"],
        )


def one_recording(data, scratch):
    clips = clips_in(data / "grid/train/s1", "*.mp4")
    clips = [clips[i] for i in np.random.default_rng(0).permutation(len(clips))[:600]]
    (scratch / "script.txt").write_text("\n".join(map(said, clips)))
    for name, model in (
        (
            "one 30-minute recording",
            _trained([join(clips, scratch / "all.mkv")], TrainOptions(steps=STEPS), scratch / "script.txt").model,
        ),
        ("the same clips apart", _trained(clips, TrainOptions(steps=STEPS)).model),
    ):
        print(f"{name}: WER {word_error(_pairs(model, data / 'grid/test'))}")


def unseen_words(data, scratch):
    trained = _trained(
        [data / "grid/train/s1"], TrainOptions(steps=STEPS // 2), keep=lambda e: not set(UNSEEN) & set(e.text.split())
    )
    for way in ({}, {"open_vocabulary": True}):
        pairs = [(a.split(), b.split()) for a, b in _pairs(trained.model, data / "grid/test", guess=True, **way)]
        right = [a[i] for a, b in pairs for i, _ in matched_words(a, b)]
        print(way, {word: f"{right.count(word)} of {sum(a.count(word) for a, _ in pairs)}" for word in UNSEEN})


def deltas(data, scratch):
    options = TrainOptions(steps=STEPS // 2, hold_out=("s2", "s5", "s32"))
    for wanted in (True, False):
        trained = _trained([data / "grid/train"], options, fitter=partial(fit, shape=NetworkShape(deltas=wanted)))
        known = word_error(_pairs(trained.model, data / "grid/test", guess=True))
        new = word_error(
            [p for s in options.hold_out for p in _pairs(trained.model, data / "grid/train" / s, guess=True)]
        )
        losses = [round(point["validation_loss"], 2) for point in trained.curve]
        print(f"deltas {wanted}: known {known}, held out {new}; validation loss at each tenth {losses}")


if __name__ == "__main__":
    main(__doc__, five_minutes, adaptation, webcam, moved_sound, one_recording, unseen_words, deltas)
