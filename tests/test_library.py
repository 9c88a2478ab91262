import inspect
import io
import pickle
import tempfile

import numpy as np
import pytest
from support import SENTENCE

import lipread
from lipread.reader import HELPED_FROM


def test_a_video_may_be_bytes_or_a_file_object_and_leaves_no_copy(reader, clip, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    written = io.BytesIO()
    written.write(clip.read_bytes())
    with clip.open("rb") as file:
        results = [lipread.read(clip.read_bytes()), *reader.read_many([written, file])]
    assert [result.segments for result in results] == [reader.read(clip).segments] * 3
    assert [result.file for result in results] == ["<bytes>", "<bytes>", str(clip)]
    assert np.array_equal(reader.crops(clip.read_bytes())[0].crops, reader.crops(clip)[0].crops)
    assert not list(tmp_path.iterdir())


def test_helper_processes_read_as_the_reader_was_made_and_from_the_current_folder(clip, tmp_path, monkeypatch):
    (tmp_path / "grammar.txt").write_text(f"{SENTENCE}\nlay red now")
    reader = lipread.load(grammar=tmp_path / "grammar.txt", guess=True)
    (tmp_path / "grammar.txt").write_text("set white soon")
    expected = reader.read(clip).segments
    for folder, name in ((clip.parent, clip.name), (tmp_path, "moved.mp4")):
        (tmp_path / "moved.mp4").write_bytes(clip.read_bytes())
        monkeypatch.chdir(folder)
        results = list(reader.read_many([name, "missing.mp4", clip.read_bytes()] * (HELPED_FROM // 3)))
        assert {(r.file, r.segments) for r in results[::3]} == {(name, expected)}
        assert {str(error) for error in results[1::3]} == {"missing.mp4: no such file or directory"}
        assert {(r.file, r.segments) for r in results[2::3]} == {("<bytes>", expected)}


@pytest.mark.parametrize("options", [{}, {"open_vocabulary": True}, {"mouth_only": True}])
def test_a_pickled_reader_reads_the_same(taught, clip, options):
    reader = lipread.load(taught, guess=True, **options)
    assert pickle.loads(pickle.dumps(reader)).read(clip) == reader.read(clip)


def test_a_name_or_a_path_stands_for_a_model(clip, phrase_folder, tmp_path):
    lipread.teach(phrase_folder, "bundled").save(tmp_path / "taught.lipread")
    assert len(lipread.Reader(tmp_path / "taught.lipread").model.phrases) == 3
    assert lipread.load(lipread.Model.load()).read(clip).text == SENTENCE
    assert lipread.write_voice("bundled", clip.read_bytes(), tmp_path / "voiced.mp4") == []


def test_train_and_evaluate(corpus):
    trained = lipread.train(corpus, steps=2, hold_out="bob")
    assert trained.model.provenance["sentences_by_speaker"] == {"ann": 7}
    assert (trained.curve[-1]["step"], trained.verdict.validation_sentences, trained.skipped) == (2, 5, ())
    scored = lipread.evaluate(corpus, lipread.Reader(trained.model, guess=True), phonemes=False)
    assert scored.summary()["clips"] == 12 and scored.summary()["wer"] < 0.3
    assert scored.warnings == ["The model was trained on 7 of these 12 videos, so the figures flatter it."]


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda clip: lipread.read(None), "not NoneType"),
        (lambda clip: lipread.read(np.zeros((3, 9, 9), np.uint8)), "`stream` takes frames"),
        (lambda clip: lipread.read(io.StringIO("clip")), "binary file"),
        (lambda clip: lipread.read(b"clip.mp4"), "<bytes>: not a video"),
        (lambda clip: lipread.load().read_many(str(clip)), "a list of videos"),
        (lambda clip: lipread.stream(clip), "takes frames"),
        (lambda clip: lipread.stream([], fps=0), "fps must be"),
        (lambda clip: list(lipread.stream([None])), "frame"),
        (lambda clip: list(lipread.stream([("now", np.zeros((9, 9), np.uint8))])), "frame"),
        (lambda clip: lipread.load(3), "not int"),
        (lambda clip: lipread.load(grammar=[]), "no (words|sentences)"),
        (lambda clip: lipread.load(grammar=[["bin", "blue"]]), "each a string"),
        (lambda clip: lipread.load(bias=["bin blue"]), "must be a path"),
        (lambda clip: lipread.load().read_crops(None), "crops must be"),
        (lambda clip: lipread.Model.load().save(None), "must be a path"),
        (lambda clip: lipread.teach([clip]), "must be a path"),
        (lambda clip: lipread.label(7), "not int"),
        (lambda clip: lipread.write_voice(None, clip, None), "must be a path"),
        (lambda clip: lipread.evaluate([]), "no videos"),
        (lambda clip: lipread.evaluate(lipread.load(), clip), "not Reader"),
        (lambda clip: lipread.train(clip, minutes=0), "minutes must be"),
        (lambda clip: lipread.train(clip, seed=-1), "seed must be"),
    ],
)
def test_a_wrong_argument_gets_an_error_that_names_it(clip, call, cause):
    with pytest.raises(lipread.LipreadError, match=cause):
        call(clip)


@pytest.mark.parametrize("name", lipread.__all__)
def test_every_public_name_has_a_docstring(name):
    public = getattr(lipread, name)
    # A dataclass with none is given its signature.
    assert public.__doc__ and not public.__doc__.startswith(f"{name}(")
    members = {key: getattr(public, key) for key in vars(public) if not key.startswith("_")}
    methods = {key: m for key, m in members.items() if inspect.isroutine(m) or isinstance(m, property)}
    assert [key for key, method in methods.items() if not method.__doc__] == []
