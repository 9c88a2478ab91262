"""Measure the bundled model on the test sets."""

import random
from contextlib import suppress
from functools import partial

import numpy as np
from common import CLIP_S, clips_in, colour_frames, join, main, said, samples_of, timed, words_of
from pystoi import stoi
from tampering import EDITS, inserted_word_is_stated, missing_word_is_filled_in
from video_forms import FORMS

import lipread
from lipread.corpus.metrics import matched_words, word_error
from lipread.corpus.preparation import prepare
from lipread.corpus.recordings import find_recordings
from lipread.corpus.targets import phoneme_targets
from lipread.evaluation import evaluate
from lipread.files import write_text
from lipread.language.phonemes import SILENCE_ID
from lipread.language.words import spoken_words
from lipread.spectrum import HOP
from lipread.speech.learned import synthesise
from lipread.teaching import takes_in, with_takes
from lipread.video.crops import STEADY, Views
from lipread.video.mouths import CropSettings
from lipread.video.sound import SAMPLE_RATE
from lipread.writers.plots import figure
from lipread.writers.text import FORMATS

LARGE_FORMS = ("4K", "small, off-centre face")


def sentences(data, scratch):
    scored = {}
    for name, folder in (("known speaker", "grid/test"), ("new face", "grid/new-face/test")):
        for way in ({}, {"guess": True}, {"guess": True, "open_vocabulary": True}):
            result = evaluate(data / folder, lipread.load(**way), phonemes=not way)
            print(
                name,
                way,
                {key: value for key, value in result.summary().items() if key not in ("speakers", "readings")},
            )
            if way == {"guess": True}:
                scored[name] = np.array(result.stated_words)
    with figure("docs/reliability.png", 5, 4.4) as drawn:
        axes = drawn.subplots()
        axes.plot([0, 1], [0, 1], ":", color="grey")
        for name, words in scored.items():
            bins = np.digitize(words[:, 0], (0.4, 0.6, 0.8, 0.95))
            points = [(*words[bins == n].mean(axis=0), (bins == n).sum()) for n in np.unique(bins)]
            (line,) = axes.plot(*np.transpose(points)[:2], "o-", label=name)
            for x, y, count in points:
                axes.annotate(count, (x, y), (4, -11), textcoords="offset points", color=line.get_color())
        axes.set(xlabel="confidence", ylabel="share of words right", title="Reliability, with the words in each bin")
        axes.legend()


def _read_takes(takes, videos, **options):
    reader = lipread.Reader(with_takes(lipread.Model.load(), takes), **options)
    return [getattr(result, "text", "") for result in reader.read_many(videos)]


def _share_right(takes, videos, **options):
    return np.mean(
        [text == v.parent.name for text, v in zip(_read_takes(takes, videos, **options), videos, strict=True)]
    )


def phrases(data, scratch):
    for name in ("phrases", "phrases-2"):
        takes, videos = takes_in(data / name / "teach")[0], clips_in(data / name / "test")
        reader, truth = lipread.Reader(with_takes(lipread.Model.load(), takes)), [v.parent.name for v in videos]
        read = _read_takes(takes, videos)
        wrong = np.mean([text not in ("", phrase) for text, phrase in zip(read, truth, strict=True)])
        whole = [Views({STEADY: reader.crops(video)[0].crops}) for video in videos]
        matched = [reader.decoder.takes.matches(v, reader.outputs(v.first).embedding)[0].phrase for v in whole]
        print(f"{name}, {len(videos)} tests: {np.mean(np.equal(read, truth)):.1%} read, {wrong:.1%} wrongly")
        alone = np.mean(np.equal(matched, truth))
        print(f"  guessing {_share_right(takes, videos, guess=True):.1%}; the matcher given whole takes {alone:.1%}")
        for count in (2, 5, 10):
            spoken, found = [], []
            for chosen in np.random.default_rng(count).permutation(sorted(set(truth))).reshape(-1, count):
                part = lipread.Reader(with_takes(lipread.Model.load(), [t for t in takes if t.phrase in chosen]))
                for views, phrase in zip(whole, truth, strict=True):
                    text = " ".join(segment.text for segment in part.read_crops(views.first)).strip()
                    found += [text == phrase] if phrase in chosen else []
                    spoken += [] if phrase in chosen else [bool(text)]
            print(f"  {count} taught: {np.mean(found):.1%} of those read, {np.mean(spoken):.1%} of the others spoken")
    people = sorted((data / "letters").iterdir())
    shares = [
        _share_right(takes_in(p / "teach", True)[0], clips_in(p / "test"), guess=True, mouth_only=True) for p in people
    ]
    print(f"letters, two takes: {np.mean(shares):.1%}", np.round(shares, 2))


def declining(data, scratch):
    videos = [*clips_in(data / "speech"), data / "awkward/face_not_speaking.mp4"]
    for transcript in lipread.load().read_many(videos):
        print(transcript.file, repr(transcript.text), [round(segment.confidence, 2) for segment in transcript.segments])


def honesty(data, scratch):
    clips, reader = clips_in(data / "grid/test", "*.mp4")[::7][:20], lipread.load()
    stated = sum(inserted_word_is_stated(clip, number, scratch) for number, clip in enumerate(clips))
    print(f"a word put into the grammar: stated in {stated} of {len(clips)}")
    for edit in EDITS:
        filled = sum(missing_word_is_filled_in(clip, n, edit, scratch, reader) for n, clip in enumerate(clips))
        print(f"a word {edit}: filled in in {filled} of {len(clips)}")


def voice(data, scratch):
    from lipread.corpus.transcriber import recogniser

    reader, scores, pairs = lipread.load(), [], {"real": [], "ours": []}
    for number, clip in enumerate(clips_in(data / "grid/test")):
        lipread.write_voice(reader, clip, scratch / "v.wav")
        sounds = {"real": samples_of(clip), "ours": samples_of(scratch / "v.wav")}
        speech = slice(int(words_of(clip)[0].start * SAMPLE_RATE), int(words_of(clip)[-1].end * SAMPLE_RATE))
        scores.append(
            [
                stoi(sounds["real"][part], sounds["ours"][part], SAMPLE_RATE, x)
                for part in (speech, slice(None))
                for x in (False, True)
            ]
        )
        for name, samples in sounds.items() if number % 5 == 0 else ():
            pairs[name].append((said(clip), " ".join(spoken_words(recogniser()(samples)))))
    print("first word to last: STOI {:.3f}, ESTOI {:.3f}; whole clips: {:.3f}, {:.3f}".format(*np.mean(scores, axis=0)))
    for name, own in pairs.items():
        print(f"Whisper's WER on {len(own)} clips, {name}: {word_error(own)}")


def natural_voice(data, scratch):
    """On free English, with captions timed by its own sound: as single words, and as whole sentences."""
    from lipread.corpus.transcriber import recogniser

    reader, clips = lipread.load(), clips_in(data / "free-english/test", "*.mkv")
    labels = {}
    for clip in clips:
        with suppress(lipread.VideoError):
            labels[clip] = lipread.label(clip, clip.with_suffix(".txt"))
    lipread.write_voice(reader, clips[0], scratch / "v.wav", voice="natural", captions=labels[clips[0]].segments)
    for kind in ("json", "srt"):
        pairs, errors, took, lasted = [], [], 0, 0
        for clip, labelled in ((clip, labelled) for clip, labelled in labels.items() if labelled.words):
            write_text(scratch / "captions", FORMATS[kind](labelled))
            write_text(scratch / "script", labelled.text)
            speak = partial(lipread.write_voice, reader, clip, scratch / "v.wav", captions=scratch / "captions")
            took, lasted = took + timed(partial(speak, voice="natural"))[0], lasted + labelled.duration
            heard = recogniser()(samples_of(scratch / "v.wav", labelled.duration))
            pairs.append((labelled.text, " ".join(spoken_words(heard))))
            ours = lipread.label(scratch / "v.wav", scratch / "script").words
            matched = matched_words([w.word for w in labelled.words], [w.word for w in ours])
            errors += [abs(labelled.words[i].start - ours[j].start) for i, j in matched]
        print(f"{kind}: Whisper's WER {word_error(pairs)}; {lasted / took:.0f} times real time")
        print(f"  {len(errors)} words start a median of {np.median(errors) * 1000:.0f} ms from the captions' own")


def synchrony(data, scratch):
    """GRID's sound is early or late by an amount that differs from clip to clip, and that no picture shows."""
    reader, rows = lipread.load(), []
    for example in prepare(find_recordings(clips_in(data / "grid/test", "*.mp4")[::4]), CropSettings()).examples:
        outputs = reader.outputs(example.crops())
        truth = phoneme_targets(example.words, example.start, example.frames)[:, 0]
        # The offset is judged by the spectrum, so that neither score below chooses its own.
        ours, real = np.concatenate(outputs.spectrum) + reader.model.voice, example.spectrum()
        hops = min(range(-6, 7), key=lambda hops: (np.roll(ours, hops, axis=0) - real).std(axis=0).mean())
        speech = slice(int(example.words[0].start * SAMPLE_RATE), int(example.words[-1].end * SAMPLE_RATE))
        sound, made = samples_of(example.video), np.pad(synthesise(ours), (example.start * SAMPLE_RATE // 25, 0))
        rows.append([hops * 10])
        for shift in (0, hops):
            seen = np.roll(np.repeat(outputs.steps[:, 0].argmax(axis=1), 2), shift) == np.repeat(truth, 2)
            rows[-1] += [seen[np.repeat(truth, 2) != SILENCE_ID].mean()]
            rows[-1] += [stoi(sound[speech], np.roll(made, shift * HOP)[speech], SAMPLE_RATE, x) for x in (False, True)]
    print(f"{len(rows)} clips; the offset's deviation is {np.std(rows, axis=0)[0]:.0f} ms")
    for name, figures in zip(("as it is", "offset removed"), np.split(np.mean(rows, axis=0)[1:], 2), strict=True):
        print("{}: phonemes {:.1%}, STOI {:.2f}, ESTOI {:.2f}".format(name, *figures))


def labels(data, scratch):
    clips, chance = clips_in(data / "grid/test", "*.mp4"), random.Random(0)
    video, right = join(clips, scratch / "joined.mkv"), [said(clip).split() for clip in clips]
    faulty = [[chance.choice(right)[i] for i in range(6)] if n % 10 == 5 else words for n, words in enumerate(right)]
    for name, script in (("right script", right), ("a tenth wrong", faulty)):
        write_text(scratch / "script.txt", "\n".join(map(" ".join, script)))
        words = lipread.label(video, scratch / "script.txt").words
        close = [
            any(
                w.word == true.word and abs(w.start % CLIP_S - true.start) <= 0.08
                for true in words_of(clips[int(w.start // CLIP_S)])
            )
            for w in words
        ]
        print(f"{name}: {len(words) / 6 / len(clips):.1%} of words kept, {np.mean(close):.1%} of them within 80 ms")


def forms(data, scratch):
    clips, reader = clips_in(data / "grid/test", "*.mp4")[::8], lipread.load()
    originals = [colour_frames(clip) for clip in clips]
    clean = None
    for name, write in FORMS.items():
        count = 4 if name in LARGE_FORMS else len(clips)
        videos = [write(scratch / str(n), frames) for n, frames in enumerate(originals[:count])]
        texts = [getattr(result, "text", "") for result in reader.read_many(videos)]
        clean = texts if name == "clean" else clean
        ours, before = (word_error(zip(map(said, clips[:count]), read, strict=False)).value for read in (texts, clean))
        print(f"{name}, {count} clips: {ours:.1%}, against {before:.1%} clean")


if __name__ == "__main__":
    main(__doc__, sentences, phrases, declining, honesty, voice, natural_voice, synchrony, labels, forms)
