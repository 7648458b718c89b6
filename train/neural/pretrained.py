"""Loading an encoder from the Hub or from a folder, and trimming its vocabulary."""

import json
import os
from collections.abc import Generator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

import torch
from torch import nn

from ...core import InputError, SaringError, ServerError
from ...core.errors import some
from ...core.progress import task
from .settings import Transformer

LANGUAGES = ("ms", "en", "id")
_WORDS_PER_LANGUAGE = 40_000
# Slang and misspellings, which no word list has, are spelt with short pieces.
_SHORT_PIECE = 3
# For a model with only .bin weights, transformers would have the Hub open a pull request that
# converts them, with the user's token. This variable is its only switch.
os.environ["DISABLE_SAFETENSORS_CONVERSION"] = "1"


def load_pretrained(
    settings: Transformer, *, safetensors_only: bool = False, masked_lm: bool = False
) -> tuple[Any, Any]:
    """Load the model and its tokenizer. Code that comes with them is never run.

    With `masked_lm` it has a masked language modelling head: its own, or else a new one.
    """
    from transformers import (
        MODEL_FOR_MASKED_LM_MAPPING,
        AutoConfig,
        AutoModel,
        AutoModelForMaskedLM,
        AutoTokenizer,
    )

    folder = Path(settings.name).expanduser()
    local = folder.is_dir()
    name = str(folder) if local else settings.name
    where = {"revision": settings.revision, "trust_remote_code": False, "local_files_only": local}
    try:
        with quiet(), task(f"Loading {folder.name}"):
            config = AutoConfig.from_pretrained(name, **where)
            _fit_config(config, settings)
            if masked_lm and type(config) not in MODEL_FOR_MASKED_LM_MAPPING:
                raise InputError(
                    f"{settings.name} is no masked language model, so it cannot be "
                    "adapted: choose an encoder of the BERT or RoBERTa families."
                )
            tokenizer = AutoTokenizer.from_pretrained(name, **where)
            kind = AutoModelForMaskedLM if masked_lm else AutoModel
            model, loading = kind.from_pretrained(
                name,
                config=config,
                dtype=torch.float32,
                use_safetensors=safetensors_only or None,
                output_loading_info=True,
                **where,
            )
    except SaringError:
        raise
    except Exception as error:  # transformers and the Hub's client have no one base for theirs.
        raise _refusal(settings.name, local, error) from error
    # No head reads the pooler, and many checkpoints lack its weights.
    if hasattr(model, "pooler"):
        model.pooler = None
    prefix = f"{model.base_model_prefix}." if masked_lm else ""
    needed = (key for key in loading["missing_keys"] if key.startswith(prefix))
    if missing := sorted(key for key in needed if not key.startswith("pooler")):
        raise InputError(f"{name} lacks the weights {some(missing, 2)}: choose another encoder.")
    # Without its files, transformers makes up a tokenizer that knows no word.
    if len(tokenizer) <= len(tokenizer.all_special_ids) + 1:
        raise InputError(f"{name} has no tokenizer: save that into the same folder.")
    return model, trim(model, tokenizer) if settings.trim else tokenizer


@contextmanager
def quiet() -> Generator[None]:
    """Hide transformers' progress bars, and its notes on weights that an encoder leaves unused."""
    from transformers.utils import logging

    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()


def _fit_config(config: Any, settings: Transformer) -> None:
    if config.is_encoder_decoder:
        raise InputError(f"{settings.name} has a decoder too: choose an encoder, such as BERT.")
    if settings.layers > config.num_hidden_layers:
        raise InputError(
            f"{settings.name} has {config.num_hidden_layers} layers: lower transformer.layers."
        )
    if settings.layers:
        config.num_hidden_layers = settings.layers
    if config.model_type == "xlnet":
        # Memories are for generating long text, and cost time here.
        config.use_mems_eval = config.use_mems_train = False


def _refusal(name: str, local: bool, error: Exception) -> SaringError:
    reason = (str(error).strip().splitlines() or [type(error).__name__])[0][:160]
    if local or "trust_remote_code" in str(error):
        return InputError(
            f"{name} is not an encoder that loads with transformers' own code ({reason}): "
            "name a folder written by save_pretrained, or another model."
        )
    return ServerError(
        f"The encoder {name} is no folder here and could not be downloaded: check its name and "
        "the connection, or name a folder or another model, as in "
        "`--set encoder=FacebookAI/xlm-roberta-base`."
    )


def trim(model: Any, tokenizer: Any) -> Any:
    """Drop the other rows of the model's tables, and return the tokenizer for what is left.

    A text whose pieces are all kept has the states that it had before. Every single character is
    kept, so any other text is only cut finer.
    """
    from tokenizers import Tokenizer
    from transformers import PreTrainedTokenizerFast

    spec = json.loads(tokenizer.backend_tokenizer.to_str())
    if spec["model"]["type"] not in ("Unigram", "WordPiece"):
        raise InputError(
            f"Only SentencePiece and WordPiece vocabularies can be trimmed, and this one is "
            f"{spec['model']['type']}: set transformer.trim to false."
        )
    with task("Trimming the vocabulary"):
        kept = _needed(tokenizer)
        new_id = {old: new for new, old in enumerate(kept)}
        _renumber(spec, new_id)
        _keep_rows(model, kept, new_id)
    return PreTrainedTokenizerFast(
        tokenizer_object=Tokenizer.from_str(json.dumps(spec)), **tokenizer.special_tokens_map
    )


def _needed(tokenizer: Any) -> list[int]:
    from wordfreq import top_n_list

    words = {word for language in LANGUAGES for word in top_n_list(language, _WORDS_PER_LANGUAGE)}
    lines = [f"{word} {word.title()} {word.upper()}" for word in words]
    used = (line.ids for line in tokenizer.backend_tokenizer.encode_batch_fast(lines))
    short = (
        number
        for piece, number in tokenizer.get_vocab().items()
        if len(bare := piece.removeprefix("##").removeprefix("▁"))
        <= (_SHORT_PIECE if bare.isascii() else 1)
    )
    # RoBERTa counts positions from the padding token's id, so that must stay as it is.
    leading = range((tokenizer.pad_token_id or 0) + 1)
    return sorted({*chain(*used), *short, *leading, *tokenizer.added_tokens_decoder})


def _renumber(spec: dict[str, Any], new_id: dict[int, int]) -> None:
    model = spec["model"]
    if model["type"] == "Unigram":
        model["vocab"] = [entry for old, entry in enumerate(model["vocab"]) if old in new_id]
        model["unk_id"] = new_id.get(model["unk_id"])
    else:
        model["vocab"] = {
            piece: new_id[old] for piece, old in model["vocab"].items() if old in new_id
        }
    for token in spec["added_tokens"]:
        token["id"] = new_id[token["id"]]
    for step in (after := spec["post_processor"] or {}).get("processors", [after]):
        for token in step.get("special_tokens", {}).values():
            token["ids"] = [new_id[old] for old in token["ids"]]
        for mark in (step[name] for name in ("cls", "sep") if name in step):
            mark[1] = new_id[mark[1]]
    spec["padding"] = spec["truncation"] = None


@torch.no_grad()
def _keep_rows(model: Any, kept: list[int], new_id: dict[int, int]) -> None:
    """In place, so that a language-model head which shares the table still does."""
    size = model.config.vocab_size
    table: nn.Embedding = model.get_input_embeddings()
    for parameter in model.parameters():
        if parameter is table.weight or parameter.shape in ((size,), (size, table.embedding_dim)):
            parameter.data = parameter.data[kept]
    table.num_embeddings = model.config.vocab_size = len(kept)
    for name in ("bos_token_id", "eos_token_id"):
        setattr(model.config, name, new_id.get(getattr(model.config, name, -1)))
