"""A text classifier in transformers' own form, as `pipeline("text-classification")` opens it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch

from .batches import TOKEN_BUDGET
from .loop import choose_device
from .pretrained import classifier_config, load_classifier, quiet

MULTI_LABEL = "multi_label_classification"
SINGLE_LABEL = "single_label_classification"


@dataclass(frozen=True)
class SequenceClassifier:
    """A model for sequence classification. Its tokenizer knows where to cut a long post."""

    model: Any
    tokenizer: Any

    @classmethod
    def load(cls, folder: Path) -> Self:
        config = classifier_config(str(folder))
        model, tokenizer = load_classifier(str(folder), config, safetensors_only=True)
        return cls(model.to(choose_device()), tokenizer)

    def save(self, folder: Path) -> None:
        with quiet():
            self.model.save_pretrained(folder)
            self.tokenizer.save_pretrained(folder)

    @torch.no_grad()
    def read(self, texts: Sequence[str], cache: Path | None = None) -> np.ndarray:
        """Give the logits. A label with a sigmoid has two, as in `Multilabel`: zero and its own."""
        posts, config = [*map(self._encoded, texts)], self.model.config
        logits = np.empty((len(posts), config.num_labels))
        for places in self._batches([len(post["input_ids"]) for post in posts]):
            inputs = {
                name: torch.tensor([posts[at][name] for at in places], device=self.model.device)
                for name in posts[0]
            }
            logits[places] = self.model(**inputs).logits.cpu().numpy()
        if config.problem_type != MULTI_LABEL:
            return logits
        return np.dstack([np.zeros_like(logits), logits]).reshape(len(posts), -1)

    def _encoded(self, text: str) -> Any:
        post = self.tokenizer(text, truncation=True)
        # A decoder's tokenizer adds no marks, and so makes nothing of an empty post.
        return post if post["input_ids"] else self.tokenizer(".")

    def _batches(self, lengths: Sequence[int]) -> Iterator[list[int]]:
        """Batch only posts of one length, since padding changes some architectures' answers."""
        config, by_length = self.model.config, defaultdict(list)
        # These cannot find each post's last token in a batch.
        alone = config.is_encoder_decoder or getattr(config, "pad_token_id", None) is None
        for place, length in enumerate(lengths):
            by_length[length].append(place)
        for length, places in by_length.items():
            size = 1 if alone else max(1, TOKEN_BUDGET // length)
            yield from (places[start : start + size] for start in range(0, len(places), size))
