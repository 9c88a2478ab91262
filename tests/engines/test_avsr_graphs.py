from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from support import NARROW

import lipread
from lipread.engines.avsr.graphs import Places, Stepper
from lipread.engines.avsr.settings import no_adapter
from lipread.model import store
from lipread.runtime import session
from lipread.training.avsr import graphs
from lipread.training.avsr.checkpoint import read_checkpoint
from lipread.training.avsr.conversion import convert
from lipread.training.avsr.layers import causal_mask


@pytest.fixture(scope="module")
def recogniser():
    return read_checkpoint(NARROW, None).recogniser


@pytest.fixture(scope="module")
def decoder_graph(recogniser):
    return session(graphs.decoder_graph(recogniser))


@settings(max_examples=25)
@given(st.lists(st.integers(1, 6), min_size=1, max_size=8), st.integers(0, 1000))
def test_each_hypothesis_in_a_shared_cache_scores_as_it_would_alone(recogniser, decoder_graph, beams, seed):
    random, shape = np.random.default_rng(seed), recogniser.shape
    memory = recogniser.decoder.memory(torch.from_numpy(random.standard_normal((7, shape.width), np.float32)))
    stepper, prefixes = Stepper(decoder_graph, [part.numpy() for pair in memory for part in pair]), [[]]
    for length, beam in enumerate(beams, 1):
        tokens, parents = random.integers(shape.tokens, size=beam), random.integers(len(prefixes), size=beam)
        prefixes = [[*prefixes[parent], token] for parent, token in zip(parents, tokens, strict=True)]
        alone = [recogniser.decoder(torch.tensor(prefix), causal_mask(length), memory)[0][-1] for prefix in prefixes]
        np.testing.assert_allclose(stepper.step(tokens, parents), torch.stack(alone), atol=1e-3)


@pytest.mark.parametrize("legacy", [False, True])
def test_a_clips_places_do_not_depend_on_the_clips_before_it(recogniser, legacy):
    shape = replace(recogniser.shape, legacy_positions=legacy)
    graph = session(graphs.places_graph(recogniser.encoder))
    places = Places(graph, shape)
    for frames in (4, 1, 30, 29, 4, 31):
        np.testing.assert_allclose(places.of(frames), Places(graph, shape).of(frames), atol=1e-5)


def test_the_encoder_gives_a_clip_in_a_batch_what_it_gives_it_alone(recogniser):
    features = torch.randn(3, 9, recogniser.shape.channels[-1], generator=torch.Generator().manual_seed(0))
    adapter = [torch.from_numpy(part) for part in no_adapter(recogniser.shape)]
    alone = torch.stack([recogniser.encoder(clip, *adapter) for clip in features])
    torch.testing.assert_close(recogniser.encoder(features, *adapter), alone, atol=1e-4, rtol=0)


def test_graphs_of_another_version_are_refused_with_the_way_out(narrow, monkeypatch):
    monkeypatch.setattr("lipread.engines.avsr.engine.GRAPHS_VERSION", 0)
    with pytest.raises(lipread.ModelError, match=r"another version.*`lipread models remove narrow`"):
        lipread.load(narrow)


def test_an_adapted_file_outlasts_a_new_version_of_the_graphs(corpus, clip, tmp_path, monkeypatch):
    monkeypatch.setenv("LIPREAD_HOME", str(tmp_path / "home"))
    convert(NARROW, "base", exact=True)
    lipread.train(corpus / "bob", start="base", steps=2).model.save(tmp_path / "adapted")
    before = lipread.load(tmp_path / "adapted", guess=True).read(clip).words
    for module in ("engines.avsr.engine", "training.avsr.conversion"):
        monkeypatch.setattr(f"lipread.{module}.GRAPHS_VERSION", 0)
    store.remove("base")
    convert(NARROW, "base", exact=True)
    assert before and lipread.load(tmp_path / "adapted", guess=True).read(clip).words == before
