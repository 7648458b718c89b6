"""A neural detector: channels of an encoder and a head, joined by dense layers."""

from collections.abc import Generator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Self, cast

import numpy as np
import torch
from safetensors.torch import load_model, save_file
from torch import Tensor, nn

from ...core.progress import Advance, task
from ..data.job import Job
from ..recipes.recipe import Recipe
from .batches import in_passes
from .encoders import EmbeddingEncoder, Encoder, FastTextEncoder, check_file
from .heads import make_head
from .loop import choose_device
from .settings import Embedding, FastText, Transformer
from .transformer import TransformerEncoder
from .vocabularies import Tokens

WEIGHTS = "weights.safetensors"
# One post's tokens for each encoder.
Post = tuple[Tokens, ...]


class Network(nn.Module):
    """Channels joined by dense layers. With no `classes`, it gives the joined features."""

    def __init__(self, recipe: Recipe, encoders: Sequence[Encoder], classes: int | None) -> None:
        super().__init__()
        self.max_tokens = recipe.max_tokens
        self.encoders = cast(list[Encoder], nn.ModuleList(encoders))
        self.sources = [list(recipe.encoders).index(channel.encoder) for channel in recipe.channels]
        heads = [
            make_head(channel, encoders[at].width, summary_is_last=encoders[at].summary_is_last)
            for channel, at in zip(recipe.channels, self.sources, strict=True)
        ]
        self.heads, self.classifier = nn.ModuleList(heads), nn.Sequential()
        if classes:
            width = sum(head.width for head in heads)
            for size in recipe.classifier.dense:
                self.classifier.extend([nn.Linear(width, size), nn.ReLU()])
                width = size
            self.classifier.append(nn.Dropout(recipe.classifier.dropout))
            self.classifier.append(nn.Linear(width, classes))

    def tokenize(self, texts: Sequence[str]) -> list[Post]:
        if not texts:
            return []
        columns = (encoder.tokenize(texts, self.max_tokens) for encoder in self.encoders)
        return list(zip(*columns, strict=True))

    def forward(self, posts: Sequence[Post]) -> Tensor:
        columns = zip(self.encoders, zip(*posts, strict=True), strict=True)
        return self.join([(encoder(tokens), encoder.mask(tokens)) for encoder, tokens in columns])

    def join(self, encoded: Sequence[tuple[Tensor, Tensor]]) -> Tensor:
        """Give the outputs, from each encoder's states and mask."""
        padded = [(states.masked_fill(~mask[..., None], 0), mask) for states, mask in encoded]
        features = [head(*padded[at]) for head, at in zip(self.heads, self.sources, strict=True)]
        return self.classifier(torch.cat(features, dim=1))

    def read(self, texts: Sequence[str], cache: Path | None = None) -> np.ndarray:
        """Give the outputs for cleaned texts. With a `cache`, frozen encoders keep their states."""
        posts = self.tokenize(texts)
        if cache is None:
            return self.outputs(posts)
        with self.prepared([], posts, cache), task("Scoring posts", len(posts)) as advance:
            return self.outputs(posts, advance)

    @torch.no_grad()
    def outputs(self, posts: Sequence[Post], advance: Advance = lambda _: None) -> np.ndarray:
        """Run `forward` on any number of posts, without dropout, and keep their order."""
        self.eval()

        def forward(part: list[Post]) -> np.ndarray:
            advance(len(part))
            return self(part).float().cpu().numpy()

        return in_passes(forward, posts)

    @contextmanager
    def prepared(
        self, train: Sequence[Post], others: Sequence[Post], cache: Path
    ) -> Generator[None]:
        """Let each encoder take its short cuts for these posts."""
        with ExitStack() as stack:
            for at, encoder in enumerate(self.encoders):
                tokens = [post[at] for post in train], [post[at] for post in others]
                stack.enter_context(encoder.prepared(*tokens, cache))
            yield

    @classmethod
    def create(cls, job: Job, classes: int | None, device: str = "auto") -> Self:
        recipe, texts = job.recipe, [post.text for post in job.labelled]
        if "fasttext" in recipe.encoders and recipe.fasttext.file:
            check_file(Path(recipe.fasttext.file).expanduser())
        staged = job.stage and job.stage / "encoder-0"
        # Downloads come first, so that one that fails does so before any work.
        made: dict[str, Encoder] = {
            name: TransformerEncoder.create(settings, staged if name == "transformer" else None)
            for name, settings in recipe.encoders.items()
            if isinstance(settings, Transformer)
        }
        torch.manual_seed(recipe.seed)
        if "fasttext" in recipe.encoders:
            corpus = [*texts, *job.unlabelled]
            made["fasttext"] = FastTextEncoder.create(
                recipe.fasttext, corpus, recipe.seed, job.cache
            )
        if "embedding" in recipe.encoders:
            made["embedding"] = EmbeddingEncoder.create(recipe.embedding, texts)
        return cls(recipe, [made[name] for name in recipe.encoders], classes).to(
            choose_device(device)
        )

    def save(self, folder: Path) -> None:
        for number, encoder in enumerate(self.encoders):
            (folder / f"encoder-{number}").mkdir()
            encoder.save(folder / f"encoder-{number}")
        # Copies, because on CUDA a GRU's weights share one buffer, which safetensors refuses.
        layers = self._own_layers().state_dict()
        save_file({name: layers[name].to("cpu", copy=True) for name in layers}, folder / WEIGHTS)

    @classmethod
    def load(cls, folder: Path, recipe: Recipe, classes: int | None) -> Self:
        encoders: list[Encoder] = []
        for number, settings in enumerate(recipe.encoders.values()):
            place = folder / f"encoder-{number}"
            match settings:
                case Transformer():
                    encoders.append(TransformerEncoder.load(place))
                case FastText():
                    encoders.append(FastTextEncoder.load(place))
                case Embedding():
                    encoders.append(EmbeddingEncoder.load(place, settings))
        network = cls(recipe, encoders, classes)
        load_model(network._own_layers(), folder / WEIGHTS)
        return network.to(choose_device())

    def _own_layers(self) -> nn.Module:
        return nn.ModuleDict({"heads": self.heads, "classifier": self.classifier})
