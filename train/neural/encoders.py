"""What every encoder does, and the two that give each word a vector: embeddings and fastText."""

import struct
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Generator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from safetensors.numpy import load_file, save_file
from safetensors.torch import load_model, save_model
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from ...core import InputError
from ...core.files import aside
from ...core.progress import task
from ..data.splits import fingerprint
from .settings import Embedding, FastText
from .vocabularies import Subwords, Tokens, Vocabulary, WholeWords, subwords_of


class Encoder(nn.Module, ABC):
    """An encoder splits posts into tokens, and gives each token a vector."""

    width: int
    vocabulary: Vocabulary
    summary_is_last = False

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("_anchor", torch.empty(0), persistent=False)

    @property
    def device(self) -> torch.device:
        return self.get_buffer("_anchor").device

    def tokenize(self, texts: Sequence[str], max_tokens: int) -> list[Tokens]:
        return self.vocabulary.tokenize(texts, max_tokens)

    def forward(self, posts: Sequence[Tokens]) -> Tensor:
        """Give the states as (posts, tokens, width), padded at the end with anything."""
        return self.states(self.padded(posts), self.mask(posts))

    @abstractmethod
    def states(self, tokens: Tensor, mask: Tensor) -> Tensor:
        """Give the same from padded tensors, which is what ONNX can follow."""

    def standalone_vocabulary(self, max_tokens: int) -> Vocabulary:
        """Give a vocabulary that makes the same tokens without torch."""
        return self.vocabulary

    @abstractmethod
    def save(self, folder: Path) -> None: ...

    @contextmanager
    def prepared(
        self, train: Sequence[Tokens], others: Sequence[Tokens], cache: Path
    ) -> Generator[None]:
        """Within the block, only these posts are encoded, which may allow a short cut."""
        yield

    def padded(self, posts: Sequence[Tokens]) -> Tensor:
        ids = [torch.tensor(post, dtype=torch.long) for post in posts]
        return pad_sequence(ids, batch_first=True).to(self.device)

    def mask(self, posts: Sequence[Tokens]) -> Tensor:
        lengths = torch.tensor([len(post) for post in posts])
        return (torch.arange(int(lengths.max())) < lengths[:, None]).to(self.device)


def commonest_words(texts: Sequence[str]) -> list[str]:
    """List the words, commonest first. Ties go by the alphabet, not by which came first.

    In a corpus sorted by label, the words left out of a vocabulary would otherwise all come from
    the last posts, and an unknown word would give their label away.
    """
    counts = Counter(word for text in texts for word in text.split())
    return sorted(counts, key=lambda word: (-counts[word], word))


class EmbeddingEncoder(Encoder):
    """Word embeddings that are learned from scratch."""

    def __init__(self, vocabulary: WholeWords, settings: Embedding) -> None:
        super().__init__()
        self.vocabulary, self.width = vocabulary, settings.dimensions
        self.table = nn.Embedding(len(vocabulary.ids) + 1, self.width)
        # As in Keras. torch's wider start drowns what a few epochs can teach a rare word.
        nn.init.uniform_(self.table.weight, -0.05, 0.05)

    @classmethod
    def create(cls, settings: Embedding, texts: Sequence[str]) -> Self:
        return cls(WholeWords(commonest_words(texts)[: settings.max_words]), settings)

    def states(self, tokens: Tensor, mask: Tensor) -> Tensor:
        return self.table(tokens)

    def save(self, folder: Path) -> None:
        self.vocabulary.save(folder)
        save_model(self, str(folder / "vectors.safetensors"))

    @classmethod
    def load(cls, folder: Path, settings: Embedding) -> Self:
        encoder = cls(WholeWords.load(folder), settings)
        load_model(encoder, folder / "vectors.safetensors")
        return encoder


class FastTextEncoder(Encoder):
    """Fixed fastText vectors (Bojanowski et al. 2017), cut down to travel with a model.

    Meta's files hold gigabytes. We keep the vectors of the training posts' words and of the
    commonest others, and the character n-grams that those words share most, which serve every
    other word.
    """

    def __init__(self, vocabulary: Subwords, vectors: np.ndarray) -> None:
        super().__init__()
        self.vocabulary, self.width = vocabulary, vectors.shape[1]
        # Rounded as they will be stored, so that a loaded model predicts as the trained one did.
        self.vectors = torch.from_numpy(vectors).half().float()

    @classmethod
    def create(cls, settings: FastText, texts: Sequence[str], seed: int, cache: Path) -> Self:
        if settings.file:
            return cls._from_gensim(_read(Path(settings.file).expanduser()), settings, texts)
        folder = cache / "fasttext" / fingerprint(settings, texts, seed)[:24]
        if not folder.is_dir():
            encoder = cls._from_gensim(_train(settings, texts, seed), settings, texts)
            # Another run may have stored the same vectors meanwhile.
            with suppress(OSError), aside(folder) as draft:
                draft.mkdir()
                encoder.save(draft)
            return encoder
        return cls.load(folder)

    @classmethod
    def _from_gensim(cls, source: Any, settings: FastText, texts: Sequence[str]) -> Self:
        from gensim.models.fasttext import ft_hash_bytes

        used = commonest_words(texts)
        known = (word for word in used if word in source.key_to_index)
        wanted = chain(known, source.index_to_key[: settings.max_words])
        words = list(islice(dict.fromkeys(wanted), settings.max_words))
        lengths = (source.min_n, source.max_n if source.bucket else 0)
        shared = Counter(
            subword
            for word in dict.fromkeys(used + words)
            for subword in subwords_of(word, lengths)
        )
        subwords = [subword for subword, _ in shared.most_common(settings.max_subwords)]
        buckets = [ft_hash_bytes(subword.encode()) % source.bucket for subword in subwords]
        rows = [source.key_to_index[word] for word in words]
        vectors = np.concatenate([source.vectors[rows], source.vectors_ngrams[buckets]])
        if not settings.file:
            # Vectors from a small corpus all point one way, which hides their differences.
            vectors -= vectors[: len(words)].mean(axis=0)
            vectors /= 4 * vectors[: len(words)].std() or 1
        return cls(Subwords(words, subwords, lengths), vectors)

    def forward(self, posts: Sequence[Tokens]) -> Tensor:
        bags = list(chain.from_iterable(posts))
        rows = torch.tensor(list(chain.from_iterable(bags)), dtype=torch.long)
        starts = torch.tensor([0, *map(len, bags[:-1])]).cumsum(0)
        words = functional.embedding_bag(rows, self.vectors, starts, mode="mean")
        by_post = list(words.split([len(post) for post in posts]))
        return pad_sequence(by_post, batch_first=True).to(self.device)

    def states(self, tokens: Tensor, mask: Tensor) -> Tensor:
        """`tokens` is (posts, words, rows), filled up with -1."""
        there = (tokens >= 0)[..., None].float()
        sums = (functional.embedding(tokens.clamp(min=0), self.vectors) * there).sum(dim=2)
        return sums / there.sum(dim=2).clamp(min=1)

    def save(self, folder: Path) -> None:
        self.vocabulary.save(folder)
        save_file({"vectors": self.vectors.half().numpy()}, folder / "vectors.safetensors")

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(Subwords.load(folder), load_file(folder / "vectors.safetensors")["vectors"])


def check_file(path: Path) -> None:
    """Refuse what is plainly not a fastText model, before gigabytes are read."""
    from gensim.utils import open as open_compressed

    cure = "download cc.ms.300.bin from fasttext.cc, or set fasttext.file to nothing."
    if not path.is_file():
        raise InputError(f"There is no fastText file {path}: {cure}")
    with open_compressed(str(path), "rb") as file:
        if file.read(4) != (793712314).to_bytes(4, "little"):
            raise InputError(f"{path.name} is not a fastText .bin file, with subwords: {cure}")


def _read(path: Path) -> Any:
    from gensim.models.fasttext import load_facebook_vectors

    try:
        with task(f"Reading {path.name}"):
            return load_facebook_vectors(str(path))
    except (AssertionError, EOFError, NotImplementedError, ValueError, struct.error) as error:
        raise InputError(
            f"{path.name} is cut short, or is a classifier: download the word vectors again."
        ) from error


def _train(settings: FastText, texts: Sequence[str], seed: int) -> Any:
    from gensim.models import FastText as Skipgram
    from gensim.models.callbacks import CallbackAny2Vec

    sentences = [text.split() for text in texts]
    # More workers would make the result depend on their timing.
    model = Skipgram(
        sg=1,
        vector_size=settings.dimensions,
        min_count=settings.min_count,
        bucket=5 * settings.max_subwords,
        seed=seed,
        workers=1,
    )
    model.build_vocab(sentences)
    if not len(model.wv):
        raise InputError(
            f"No word occurs {settings.min_count} times, so fastText has nothing to learn: "
            "lower fasttext.min_count, or name more text in `unlabelled`."
        )
    with task("Training fastText", settings.epochs) as advance:

        class Progress(CallbackAny2Vec):
            """A callback that advances the progress bar."""

            def on_epoch_end(self, model: Any) -> None:
                advance(1)

        model.train(
            sentences, total_examples=len(texts), epochs=settings.epochs, callbacks=[Progress()]
        )
    return model.wv
