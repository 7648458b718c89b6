"""Loading an encoder or a classifier from the Hub or from a folder, and trimming a vocabulary."""

import json
import os
from collections.abc import Callable, Generator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from pickle import UnpicklingError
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
# Attention's memory grows with the square of this.
_TOKENS_IF_UNLIMITED = 2048
_OTHER_CLASSIFIER = "choose a model that the Hub lists under Text Classification."
_OWN_CODE = "{} needs code of its own, which Saring never runs: choose another classifier."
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
    )

    with _loading(settings.name, settings.revision, _no_encoder) as (name, where):
        config = AutoConfig.from_pretrained(name, **where)
        _fit_config(config, settings)
        if masked_lm and type(config) not in MODEL_FOR_MASKED_LM_MAPPING:
            raise InputError(
                f"{settings.name} is no masked language model, so it cannot be "
                "adapted: choose an encoder of the BERT or RoBERTa families."
            )
        kind = AutoModelForMaskedLM if masked_lm else AutoModel
        model, tokenizer, absent = _load(kind, name, config, where, safetensors_only)
    # No head reads the pooler, and many checkpoints lack its weights.
    if hasattr(model, "pooler"):
        model.pooler = None
    prefix = f"{model.base_model_prefix}." if masked_lm else ""
    needed = (key for key in absent if key.startswith(prefix))
    if missing := [key for key in needed if not key.startswith("pooler")]:
        raise InputError(f"{name} lacks the weights {some(missing, 2)}: choose another encoder.")
    return model, trim(model, tokenizer) if settings.trim else tokenizer


def commit_of(name: str, revision: str | None) -> str:
    """Give the commit at which a branch or tag of a model on the Hub stands now."""
    from huggingface_hub import hf_hub_download

    try:
        # The cache names each download's folder after its commit.
        return Path(hf_hub_download(name, "config.json", revision=revision)).parent.name
    except Exception as error:  # The Hub's client has no one base for its errors.
        raise ServerError(
            f"{name} is no folder here, and no model of that name could be downloaded at "
            f"{revision or 'main'} ({type(error).__name__}): check the name, as in OWNER/MODEL, "
            "the revision and the connection, and set HF_TOKEN if it is private or gated."
        ) from error


def classifier_config(source: str, commit: str | None = None) -> Any:
    """Read a text classifier's settings, which are quick to download."""
    from transformers import MODEL_FOR_SEQUENCE_CLASSIFICATION_MAPPING as ARCHITECTURES
    from transformers import AutoConfig

    with _loading(source, commit, _no_classifier) as (name, where):
        config: Any = AutoConfig.from_pretrained(name, **where)
        declared = config.architectures or []
        # A tagger's head can have the very weights that a classifier's needs.
        if type(config) not in ARCHITECTURES or "ForTokenClassification" in str(declared):
            raise InputError(f"{source} does not classify whole texts: {_OTHER_CLASSIFIER}")
        own_code = vars(config).pop("auto_map", None) or {}
        shipped: Any = ARCHITECTURES[type(config)]
        if "AutoModelForSequenceClassification" in own_code and shipped.__name__ not in declared:
            raise InputError(_OWN_CODE.format(source))
    return config


def load_classifier(
    source: str, config: Any, commit: str | None = None, *, safetensors_only: bool = False
) -> tuple[Any, Any]:
    """Load a trained text classifier, and its tokenizer, which cuts posts to what it can read."""
    from transformers import AutoModelForSequenceClassification as Classifier

    with _loading(source, commit, _no_classifier) as (name, where):
        model, tokenizer, missing = _load(Classifier, name, config, where, safetensors_only)
    # transformers would fill them with random numbers.
    if missing:
        raise InputError(
            f"{source} is no trained classifier, since it lacks {some(missing, 2)}: "
            f"{_OTHER_CLASSIFIER} To fine-tune an encoder, give `saring train fit` "
            "--set encoder=NAME."
        )
    tokenizer.model_max_length = _most_tokens(model, tokenizer)
    return model, tokenizer


def _most_tokens(model: Any, tokenizer: Any) -> int:
    # XLNet has no limit, and says -1. A tokenizer with none says 10 ** 30.
    positions = getattr(model.config, "max_position_embeddings", None) or -1
    table = getattr(getattr(model.base_model, "embeddings", None), "position_embeddings", None)
    # RoBERTa's positions begin after the padding token's id.
    if (padding := getattr(table, "padding_idx", None)) is not None:
        positions -= padding + 1
    limits = [limit for limit in (positions, tokenizer.model_max_length) if 0 < limit < 10**9]
    return int(min(limits, default=_TOKENS_IF_UNLIMITED))


@contextmanager
def _loading(
    source: str, revision: str | None, refusal: Callable[[str, bool, Exception], SaringError]
) -> Generator[tuple[str, dict[str, Any]]]:
    """Yield the arguments for `from_pretrained`, and turn its failure into a `refusal`."""
    folder = Path(source).expanduser()
    local = folder.is_dir()
    where = {"revision": revision or "main", "trust_remote_code": False, "local_files_only": local}
    try:
        with quiet(), task(f"Loading {folder.name}"):
            yield str(folder) if local else source, where
    except SaringError:
        raise
    except Exception as error:  # transformers and the Hub's client have no one base for theirs.
        raise refusal(source, local, error) from error


def _load(
    kind: Any, name: str, config: Any, where: dict[str, Any], safetensors_only: bool
) -> tuple[Any, Any, list[str]]:
    """Give the model, its tokenizer, and the names of the weights that its files lack."""
    from transformers import AutoTokenizer

    tokenizer: Any = AutoTokenizer.from_pretrained(name, **where)
    # Without its files, transformers makes up a tokenizer that knows no word.
    if len(tokenizer) <= len(tokenizer.all_special_ids) + 1:
        raise InputError(f"{name} has no tokenizer: save that into the same folder.")
    model, loading = kind.from_pretrained(
        name,
        config=config,
        dtype=torch.float32,
        use_safetensors=safetensors_only or None,
        weights_only=True,
        output_loading_info=True,
        **where,
    )
    return model, tokenizer, sorted(loading["missing_keys"])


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


def _reason(error: Exception) -> str:
    return (str(error).strip().splitlines() or [type(error).__name__])[0][:160]


def _no_classifier(name: str, local: bool, error: Exception) -> SaringError:
    if "trust_remote_code" in str(error):
        return InputError(_OWN_CODE.format(name))
    if isinstance(error, UnpicklingError):
        return InputError(
            f"The weights of {name} are a pickle that is damaged or could run code, so they were "
            "not opened: ask its authors for safetensors."
        )
    cure = "name a folder written by save_pretrained" if local else "check the connection"
    return (InputError if local else ServerError)(
        f"{name} does not load as a text classifier ({_reason(error)}): {cure}, or choose another."
    )


def _no_encoder(name: str, local: bool, error: Exception) -> SaringError:
    if local or "trust_remote_code" in str(error):
        return InputError(
            f"{name} is not an encoder that loads with transformers' own code ({_reason(error)}): "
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
