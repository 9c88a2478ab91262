"""Section VIII of the first paper: which VGG layer attends most to the mouth?"""

from functools import partial
from itertools import islice

import numpy as np
from sklearn.manifold import TSNE

from lipread.arrays import Floats
from lipread.corpus.alignments import TimedWord
from lipread.corpus.recordings import Recording
from lipread.errors import LipreadError
from lipread.papers.frames import cut, lip_bounds, with_faces
from lipread.papers.spoken_words import SpokenWords
from lipread.papers.study import Study, remembered
from lipread.papers.vgg import LAYERS, weights_name
from lipread.papers.word_features import VggInput, frame_span, load_vgg, vgg_features
from lipread.papers.word_lstm import fit
from lipread.writers.plots import figure

SAMPLED_FRAMES, WORDS_PER_SAMPLE = 100, 6
BLANK_MARGIN = 5
EPOCHS = 30
COLUMNS = {"distance": ".3f", "variance": ".2f", "accuracy": ".1%"}


def run(study: Study, source: VggInput, epochs: int | None) -> str:
    def words_at(layer: str, recordings: list[Recording]) -> SpokenWords:
        return SpokenWords.gather(study, recordings, lambda r, words: vgg_features(r.video, words, source, layer))

    # One speaker, so that the variance is that of speaking and not of who is in the picture.
    spoken = words_at(LAYERS[-1], study.main_speakers_recordings())
    speaker, usable = spoken.recordings[0].speaker, list(dict.fromkeys(spoken.recordings))
    own = np.random.default_rng(0).permutation(len(spoken.words))
    chosen = own[: int(np.clip(len(own) // WORDS_PER_SAMPLE, 8, SAMPLED_FRAMES))]
    pairs = []
    with study.stage("Blanking") as progress:
        for done, number in enumerate(chosen, 1):
            recording, word = spoken.recordings[number], spoken.words[number]
            key = ("blanked", recording.video, word, source.region, source.side, source.weights)
            pairs.append(remembered(partial(_with_and_without, recording, word, source), *key))
            progress(done, len(chosen))
    if sum(map(bool, pairs)) < 3:
        raise LipreadError("too few of the sampled frames show a face")
    features = {layer: np.array([pair[layer] for pair in pairs if pair]) for layer in LAYERS}
    measures = {layer: mouth_measures(both[:, 0], both[:, 1]) for layer, both in features.items()}
    ranking = sorted(LAYERS, key=lambda layer: -measures[layer]["distance"])
    split = next(spoken.folds(speaker, spoken.of(speaker)))
    with study.stage("Classifying") as progress:
        for done, layer in enumerate(LAYERS, 1):
            blocks = words_at(layer, usable).blocks(deltas=True)
            measures[layer]["accuracy"] = fit(blocks, spoken.labels(), split, epochs or EPOCHS).best(honest=True)[0]
            progress(done, len(LAYERS))
    _plot(study, features, measures)
    best, last = (measures[layer]["accuracy"] for layer in (ranking[0], LAYERS[-1]))
    notes = [
        f"{weights_name(source.weights)}, {source.region} at {source.side} pixels;"
        f" {len(features[LAYERS[0]])} frames of {speaker}.",
        f"The best-ranked layer, {ranking[0]}, classifies {best:.1%} of {len(split.test)} words;"
        f" the paper's, {LAYERS[-1]}, {last:.1%}.",
    ]
    rows = [
        [str(rank), layer, *(format(measures[layer][name], spec) for name, spec in COLUMNS.items())]
        for rank, layer in enumerate(ranking, 1)
    ]
    header = ["Rank", "Layer", "Distance, over feature length", "Variance lost with the mouth", "Word accuracy"]
    return study.write({"ranking": ranking, "layers": measures}, [header, *rows], notes)


def mouth_measures(intact: Floats, blanked: Floats) -> dict[str, float]:
    """Both: (frames, channels). Each measure is a ratio, so a layer's width and scale drop out."""
    return {
        "distance": float(np.linalg.norm(intact - blanked, axis=1).mean() / np.linalg.norm(intact, axis=1).mean()),
        "variance": float(1 - blanked.var(axis=0).sum() / max(intact.var(axis=0).sum(), 1e-12)),
    }


def _with_and_without(recording: Recording, word: TimedWord, source: VggInput) -> dict[str, list[list[float]]]:
    span = frame_span(word)
    picture, face = next(islice(with_faces(recording.video), span[len(span) // 2], None), (None, None))
    if picture is None or face is None:
        return {}
    intact = picture.colour()
    blanked = intact.copy()
    blanked.paste(0, lip_bounds(face, BLANK_MARGIN))
    images = [cut(image, face, source.region, source.side) for image in (intact, blanked)]
    return {layer: both.tolist() for layer, both in load_vgg(source.weights).features(images).items()}


def _plot(study: Study, features: dict[str, Floats], measures: dict[str, dict[str, float]]) -> None:
    with figure(study.output / "ranking.png", 12, 4) as drawn:
        for axes, name in zip(drawn.subplots(1, 3, sharey=True), measures[LAYERS[0]], strict=True):
            axes.barh(LAYERS, [measures[layer][name] for layer in LAYERS])
            axes.set_title(name)
    with figure(study.output / "t-sne.png", 13, 8) as drawn:
        for place, (layer, both) in enumerate(features.items(), 1):
            points = TSNE(perplexity=min(30, len(both) / 2), max_iter=300, random_state=0).fit_transform(
                np.concatenate(both)
            )
            axes = drawn.add_subplot(3, 5, place, title=layer, xticks=[], yticks=[])
            for first, label in enumerate(("with the mouth", "mouth blanked")):
                axes.scatter(points[first::2, 0], points[first::2, 1], s=8, label=label)
        drawn.legend(*axes.get_legend_handles_labels(), loc="lower right")
