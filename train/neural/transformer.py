"""Any Hugging Face encoder, fine-tuned or frozen."""

import copy
import hashlib
import sqlite3
from collections.abc import Callable, Generator, Sequence
from contextlib import closing, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from ...core import InputError, ProjectError
from ...core.progress import task
from .batches import by_length
from .encoders import Encoder
from .pretrained import load_pretrained, quiet
from .settings import Transformer
from .vocabularies import Pieces, Tokens, starts_of

_WAIT_SECONDS = 120


class TransformerEncoder(Encoder):
    """A Hugging Face encoder. Posts are padded at the end, whatever the tokenizer's habit.

    XLNet's is to pad at the start, but its positions are relative, so its states are the same.
    """

    def __init__(self, model: Any, tokenizer: Any, *, frozen: bool) -> None:
        super().__init__()
        self.model, self.tokenizer, self.frozen = model, tokenizer, frozen
        self.width = model.config.hidden_size
        self.summary_is_last = tokenizer("a")["input_ids"][-1] == tokenizer.cls_token_id
        self.model.requires_grad_(not frozen)
        self._stored: StateCache | None = None

    @classmethod
    def create(cls, settings: Transformer, trained: Path | None = None) -> Self:
        """`trained` is the folder of the same encoder after an earlier stage."""
        source = Transformer(str(trained)) if trained else settings
        encoder = cls(*load_pretrained(source), frozen=settings.frozen)
        if settings.tuned_layers and not settings.frozen:
            freeze_all_but_top(encoder.model, settings.tuned_layers)
        return encoder

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(*load_pretrained(Transformer(str(folder)), safetensors_only=True), frozen=True)

    def save(self, folder: Path) -> None:
        with quiet():
            self.model.save_pretrained(folder)
            self.tokenizer.save_pretrained(folder)

    def tokenize(self, texts: Sequence[str], max_tokens: int) -> list[Tokens]:
        most = self.most_tokens(max_tokens)
        ids = self.tokenizer(starts_of(texts, most), truncation=True, max_length=most)["input_ids"]
        return [post or [self._padding] for post in ids]

    def standalone_vocabulary(self, max_tokens: int) -> Pieces:
        tokenizer = copy.deepcopy(self.tokenizer.backend_tokenizer)
        tokenizer.no_padding()
        tokenizer.enable_truncation(self.most_tokens(max_tokens))
        return Pieces(tokenizer)

    def most_tokens(self, max_tokens: int) -> int:
        # RoBERTa's first two positions are not for tokens. XLNet has no limit, and says -1.
        positions = getattr(self.model.config, "max_position_embeddings", -1)
        return min(max_tokens, positions - 2) if positions > 2 else max_tokens

    def forward(self, posts: Sequence[Tokens]) -> Tensor:
        if self._stored is None:
            return super().forward(posts)
        states = [self._stored.read(post) for post in posts]
        return pad_sequence(states, batch_first=True).to(self.device)

    def train(self, mode: bool = True) -> Self:
        """A frozen encoder has no dropout, so that its states can be kept."""
        return super().train(mode and not self.frozen)

    @contextmanager
    def prepared(
        self, train: Sequence[Tokens], others: Sequence[Tokens], cache: Path
    ) -> Generator[None]:
        if not self.frozen:
            with self._only_rows_of(train):
                yield
            return
        with closing(StateCache(cache / "states" / f"{self._identity}.db")) as stored:
            self.eval()
            stored.fill([*train, *others], super().forward)
            self._stored = stored
            try:
                yield
            finally:
                self._stored = None

    @property
    def _padding(self) -> int:
        return self.tokenizer.pad_token_id or 0

    def states(self, tokens: Tensor, mask: Tensor) -> Tensor:
        ids = tokens.masked_fill(~mask, self._padding)
        return self.model(input_ids=ids, attention_mask=mask.float()).last_hidden_state

    @cached_property
    def _identity(self) -> str:
        """A digest of the weights and the architecture, which a name or a path would not fix."""
        config = self.model.config.to_diff_dict()
        settings = sorted((key, str(value)) for key, value in config.items() if key[0] != "_")
        digest = hashlib.sha256(str(settings).encode())
        for weights in self.model.state_dict().values():
            digest.update(weights.cpu().contiguous().numpy().data)
        return digest.hexdigest()[:24]

    @contextmanager
    def _only_rows_of(self, posts: Sequence[Tokens]) -> Generator[None]:
        whole = self.model.get_input_embeddings()
        # A subclass may scale or otherwise change what it looks up.
        if not posts or type(whole) is not nn.Embedding or not whole.weight.requires_grad:
            yield
            return
        part = PartialEmbedding(whole, {token for post in posts for token in post})
        self.model.set_input_embeddings(part)
        try:
            yield
        finally:
            self.model.set_input_embeddings(part.merged())


def freeze_all_but_top(model: Any, count: int) -> None:
    """Train only the top layers. The lower ones pass no gradient, and so do a third of the work."""
    depth = model.config.num_hidden_layers
    stacks = (module for module in model.modules() if isinstance(module, nn.ModuleList))
    layers = next((stack for stack in stacks if len(stack) == depth), None)
    if layers is None or count > depth:
        raise InputError(
            f"This encoder has {len(layers or ())} separate layers in use: "
            "lower transformer.tuned_layers."
        )
    model.requires_grad_(False)
    layers[-count:].requires_grad_(True)


class PartialEmbedding(nn.Module):
    """An embedding table of which only the rows of `tokens` are parameters.

    Adam never moves a row that gets no gradient, yet it spends time and memory on each. The table
    is four fifths of multilingual MiniLM, and a Malay corpus uses a thirtieth of its rows.
    """

    def __init__(self, whole: nn.Embedding, tokens: set[int]) -> None:
        super().__init__()
        self.whole = whole.requires_grad_(False)
        device = whole.weight.device
        self.tokens = torch.tensor(sorted(tokens - {whole.padding_idx}), device=device).long()
        self.rows = nn.Parameter(whole.weight[self.tokens].clone())
        self.row_of = torch.full((whole.num_embeddings,), -1, device=device)
        self.row_of[self.tokens] = torch.arange(len(self.tokens), device=device)

    @property
    def weight(self) -> Tensor:
        return self.whole.weight

    def forward(self, ids: Tensor) -> Tensor:
        rows = self.row_of[ids]
        trained = functional.embedding(rows.clamp(min=0), self.rows)
        return torch.where(rows[..., None] >= 0, trained, self.whole(ids))

    def merged(self) -> nn.Embedding:
        self.whole.weight[self.tokens] = self.rows.detach()
        return self.whole.requires_grad_(True)


class StateCache:
    """A frozen encoder's states by token ids, computed once for every recipe and split.

    They stay on disk, so a corpus need not fit in memory.
    """

    def __init__(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self._db = sqlite3.connect(path, timeout=_WAIT_SECONDS)
        try:
            self._db.execute("CREATE TABLE IF NOT EXISTS states (key BLOB PRIMARY KEY, data BLOB)")
        except sqlite3.DatabaseError as error:
            self._db.close()
            raise ProjectError(f"{path} cannot be used ({error}): delete it.") from error

    def close(self) -> None:
        self._db.close()

    @torch.no_grad()
    def fill(self, posts: Sequence[Tokens], encode: Callable[[Sequence[Tokens]], Tensor]) -> None:
        """Store the states that are missing. A kill loses one batch at most."""
        distinct = {_key(post): post for post in posts}
        missing = [post for key, post in distinct.items() if not self._has(key)]
        with task("Encoding posts", len(missing)) as advance:
            for places in by_length([len(post) for post in missing]):
                batch = [missing[place] for place in places]
                rows = [
                    (_key(post), states[: len(post)].tobytes())
                    for post, states in zip(batch, encode(batch).float().cpu().numpy(), strict=True)
                ]
                with self._db:
                    self._db.executemany("INSERT OR IGNORE INTO states VALUES (?, ?)", rows)
                advance(len(batch))

    def read(self, post: Tokens) -> Tensor:
        (data,) = self._db.execute("SELECT data FROM states WHERE key = ?", [_key(post)]).fetchone()
        return torch.frombuffer(bytearray(data), dtype=torch.float32).view(len(post), -1)

    def _has(self, key: bytes) -> bool:
        return bool(self._db.execute("SELECT 1 FROM states WHERE key = ?", [key]).fetchone())


def _key(post: Tokens) -> bytes:
    return hashlib.sha256(np.asarray(post, dtype="<i4").tobytes()).digest()
