"""Writing one encoder and a linear layer as a classifier that transformers ships the code for.

Its architectures put a dense layer and an activation where Saring has none, and most cannot take
the mean of the tokens. The weights written here make them compute Saring's logits all the same.
"""

import copy
from pathlib import Path
from typing import Any, cast

import torch
from torch import Tensor, nn

from ...core import InputError
from ...core.progress import task
from ..detectors.blend import Blend
from ..metrics import Multiclass
from .classifier import MULTI_LABEL, SINGLE_LABEL, SequenceClassifier
from .heads import Mean
from .network import Network
from .pretrained import quiet
from .transformer import TransformerEncoder

# Powers of two, which scale a float without rounding it.
_SMALL, _LARGE = 2.0**-11, 2.0**36


@torch.no_grad()
def write_classifier(
    network: Network, folder: Path, problem: Multiclass, calibration: Blend | None, **settings: Any
) -> None:
    """Write `network` with its calibration. `settings` are further keys for config.json."""
    from transformers import MODEL_FOR_SEQUENCE_CLASSIFICATION_MAPPING as ARCHITECTURES

    encoder = cast(TransformerEncoder, network.encoders[0])
    config = copy.deepcopy(encoder.model.config)
    if type(config) not in ARCHITECTURES:
        raise _no_architecture(config, "classifier")
    config.update(settings)
    config.id2label = dict(enumerate(problem.labels))
    config.label2id = {label: number for number, label in config.id2label.items()}
    config.problem_type = MULTI_LABEL if problem.several else SINGLE_LABEL
    needs_pooling = isinstance(network.heads[0], Mean)
    if hasattr(config, "classifier_pooling"):  # ModernBERT
        config.classifier_pooling, needs_pooling = "mean" if needs_pooling else "cls", False
        config.classifier_bias = True
    config.num_hidden_layers += needs_pooling
    with task("Writing the classifier"), quiet():
        model: Any = cast(Any, ARCHITECTURES[type(config)])(config).eval()
        model.base_model.load_state_dict(encoder.model.state_dict(), strict=False)
        weight, bias = _last_layer(network, problem, calibration)
        if 2 * len(bias) + 2 > encoder.width:
            raise _no_architecture(config, f"room for {len(bias)} labels")
        taken = {f"{model.base_model_prefix}.{name}" for name, _ in encoder.model.named_modules()}
        new = [module for name, module in model.named_modules() if name not in taken]
        if needs_pooling:
            layer, weight, bias = _pool_in_last_layer(model, weight, bias)
            new = [module for module in new if module not in {*layer.modules()}]
        _set_head(model, [module for module in new if isinstance(module, nn.Linear)], weight, bias)
        SequenceClassifier(model, _tokenizer(encoder, network.max_tokens)).save(folder)


def _last_layer(
    network: Network, problem: Multiclass, calibration: Blend | None
) -> tuple[Tensor, Tensor]:
    """Give the weight and bias from the pooled states to one calibrated logit for each label."""
    last = cast(nn.Linear, network.classifier[-1])
    rows = torch.column_stack([last.weight, last.bias]).cpu()
    if calibration:
        rows *= calibration.weights[0]
        rows[:, -1] += torch.tensor(calibration.bias)
    # Centring changes no softmax, and keeps the logits small.
    rows = rows[1::2] - rows[::2] if problem.several else rows - rows.mean(dim=0)
    return rows[:, :-1], rows[:, -1]


def _set_head(model: Any, layers: list[nn.Linear], weight: Tensor, bias: Tensor) -> None:
    """Make a head of two layers linear.

    Near zero, f(x) - f(-x) is proportional to x for tanh, ReLU and GELU alike. So the first layer
    gives each logit twice, scaled down and with both signs, and the second takes the difference.
    """
    if len(layers) == 1:
        _assign(layers[0], weight, bias)
        return
    if len(layers) != 2 or layers[0].bias is None:
        raise _no_architecture(model.config, "head that can be made linear")
    dense, output = layers
    difference, zeros = _difference(len(bias), dense.out_features), torch.zeros_like(bias)
    _assign(output, difference, zeros)
    # Logits of one show by how much the activation scales them.
    _assign_pairs(dense, torch.zeros_like(weight), torch.ones_like(bias), anchor=1)
    gain = model(input_ids=torch.zeros((1, 2), dtype=torch.long)).logits[0, 0]
    _assign_pairs(dense, weight, bias, anchor=1)
    _assign(output, difference / gain, zeros)


def _pool_in_last_layer(model: Any, weight: Tensor, bias: Tensor) -> tuple[Any, Tensor, Tensor]:
    """Make an added layer take the mean. Give it, and the weight and bias that read its logits.

    With no queries or keys, attention is the mean of the values over all tokens but padding. The
    values are the logits, and the output is so large that the residual connection is lost in it.
    """
    try:
        layer = model.base_model.encoder.layer[-1]
        values, output = layer.attention.self.value, layer.attention.output.dense
    except AttributeError:
        raise _no_architecture(model.config, "way to take the mean of the tokens") from None
    for module in layer.modules():
        if isinstance(module, nn.Linear):
            nn.init.zeros_(module.weight)
    width = values.out_features
    # With this anchor, the variance is one, so that layer normalisation only undoes `_LARGE`.
    _assign_pairs(values, weight, bias, anchor=(width / 2) ** 0.5)
    _assign(output, _LARGE * torch.eye(width), torch.zeros(width))
    return layer, _difference(len(bias), width) / (2 * _SMALL), torch.zeros_like(bias)


def _assign_pairs(layer: nn.Linear, weight: Tensor, bias: Tensor, anchor: float) -> None:
    """Make `layer` give the logits, scaled down, then their negatives, then ±`anchor`.

    The anchor is so much larger that it fixes the scale of any layer normalisation that follows.
    """
    pairs = _SMALL * _difference(len(bias), layer.out_features).T
    biases = pairs @ bias
    biases[-2:] = torch.tensor([anchor, -anchor])
    _assign(layer, pairs @ weight, biases)


def _difference(labels: int, width: int) -> Tensor:
    """The matrix that takes the second `labels` of `width` numbers from the first."""
    identity = torch.eye(width)
    return identity[:labels] - identity[labels : 2 * labels]


def _assign(layer: nn.Linear, weight: Tensor, bias: Tensor) -> None:
    layer.weight.copy_(weight)
    layer.bias.copy_(bias)


def _tokenizer(encoder: TransformerEncoder, max_tokens: int) -> Any:
    """The encoder's tokenizer, which by default does as Saring does: it gives no token types."""
    tokenizer = copy.deepcopy(encoder.tokenizer)
    for name, value in {
        "model_max_length": encoder.most_tokens(max_tokens),
        "model_input_names": ["input_ids", "attention_mask"],
        "padding_side": "left" if encoder.summary_is_last else "right",
    }.items():
        setattr(tokenizer, name, value)
        tokenizer.init_kwargs[name] = value
    return tokenizer


def _no_architecture(config: Any, lacking: str) -> InputError:
    return InputError(
        f"For a {config.model_type} encoder, transformers has no {lacking}: train with one of the "
        "BERT or RoBERTa families, or export to ONNX by leaving out --transformers."
    )
