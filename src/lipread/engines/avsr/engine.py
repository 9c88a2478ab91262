"""Running a converted Auto-AVSR model, with one person's updates if the file has any."""

from functools import partial

import numpy as np

from lipread.arrays import Pixels
from lipread.engines.avsr.anticipation import Anticipation
from lipread.engines.avsr.graphs import GRAPHS_VERSION, Stepper, graphs_in
from lipread.engines.avsr.guides import BiasGuide, GrammarGuide, Guide
from lipread.engines.avsr.outputs import TokenOutputs
from lipread.engines.avsr.search import Hypothesis, search
from lipread.engines.avsr.sentences import TokenDecoder
from lipread.engines.avsr.settings import BeamSettings, Shape, no_adapter
from lipread.errors import ModelError
from lipread.language.grammar import Grammar
from lipread.language.tokens import Tokens
from lipread.model.calibration import GRAMMAR, OPEN
from lipread.model.file import Model, stored_base
from lipread.model.network import ADAPTER, Network, unpacked

MAX_RANK = 256


class Engine:
    context: int | None = None

    def __init__(self, network: Network) -> None:
        if network.base is None:
            raise ValueError
        self.network = network
        # The store knows how its copy was converted, which the file that names it cannot.
        self.folder, stored = stored_base(network.base)
        if stored.settings.get("graphs_version") != GRAPHS_VERSION:
            name = self.folder.name
            raise ModelError(
                f"{name}: was converted by another version of lipread; run `lipread models remove {name}`, then get or"
                " import it again"
            )
        self.shape, self.beam = Shape(**stored.settings["shape"]), BeamSettings(**stored.settings["search"])
        self.tokens, self.adapter = Tokens(network.symbols), no_adapter(self.shape)
        if ADAPTER in network.parts:
            saved = unpacked(network.parts[ADAPTER])
            self.adapter = saved["down"].astype(np.float32), saved["up"].astype(np.float32)
        sites, width, rank = self.adapter[0].shape
        fits = self.adapter[1].shape == (self.shape.adapter_sites, rank, self.shape.width) == (sites, rank, width)
        if not fits or rank > MAX_RANK or (network.symbols, network.crop) != (stored.symbols, stored.crop):
            raise ValueError
        self.graphs = graphs_in(self.folder, self.shape)
        self._anticipation = Anticipation(self.graphs.features)

    def anticipate(self, crops: Pixels) -> None:
        self._anticipation.extend(crops)

    def outputs(self, crops: Pixels) -> TokenOutputs:
        features = self._anticipation.features(crops)
        return TokenOutputs(self.network.symbols, *self.graphs.encode(features, self.adapter))

    def search(self, outputs: TokenOutputs, guide: Guide) -> list[Hypothesis]:
        language_model = self.graphs.language_model and Stepper(self.graphs.language_model, [])
        return search(outputs.ctc, Stepper(self.graphs.decoder, outputs.memory), language_model, self.beam, guide)

    def grammar_decoder(self, model: Model, grammar: Grammar) -> TokenDecoder:
        return self._decoder(model, GrammarGuide(grammar, self.tokens), GRAMMAR)

    def open_decoder(self, model: Model, own_sentences: list[list[str]]) -> TokenDecoder:
        words = sorted({word for sentence in own_sentences for word in sentence})
        return self._decoder(model, BiasGuide(words, self.tokens) if words else Guide(), OPEN)

    def _decoder(self, model: Model, guide: Guide, way: str) -> TokenDecoder:
        base = self.folder.name
        advice = f"face the camera in even light, or adapt to this person with `lipread train --from {base}`"
        searcher = partial(self.search, guide=guide)
        return TokenDecoder(searcher, self.tokens, self.network.language, model.calibration[way], advice)
