"""Writing a network as one ONNX graph, beside its encoders' vocabularies."""

import logging
import warnings
from collections.abc import Generator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from onnx import ModelProto, TensorProto, helper, numpy_helper
from torch import Tensor, nn

from ...core import InputError
from ...core.progress import task
from .heads import BiGru
from .network import Network
from .onnx_runtime import GRAPH, inputs_of

# Unequal, and longer than one token, so that no size is taken for a constant.
_SAMPLES = ["kalimatkalimat satu dua tiga empat", "lima enam", "tujuh lapan sembilan"]
# Smaller ones, such as a head's, would save little and may decide much.
_LEAST_WEIGHTS = 8192


class _Graph(nn.Module):
    """A network that takes padded tensors, which the exporter can trace."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, inputs: list[Tensor]) -> Tensor:
        pairs = zip(self.network.encoders, inputs[::2], inputs[1::2], strict=True)
        return self.network.join(
            [(encoder.states(tokens, mask), mask) for encoder, tokens, mask in pairs]
        )


def write_network(network: Network, folder: Path, *, int8: bool) -> None:
    """Write `network` as ONNX. That changes it, so it cannot be used afterwards."""
    network.cpu().eval()
    for number, encoder in enumerate(network.encoders):
        (place := folder / f"encoder-{number}").mkdir(parents=True)
        encoder.standalone_vocabulary(network.max_tokens).save(place)
    for head in network.heads:
        if isinstance(head, BiGru):
            head.recur = partial(_onnx_gru, *_gru_weights(head.gru))
    samples = inputs_of(network.tokenize(_SAMPLES))
    tensors = [torch.from_numpy(sample) for sample in samples.values()]
    # However few rows the samples' words have, other words will have more.
    tensors = [tensor.repeat(1, 1, 2) if tensor.ndim == 3 else tensor for tensor in tensors]
    shapes = [dict.fromkeys(range(tensor.ndim), torch.export.Dim.DYNAMIC) for tensor in tensors]
    with task("Writing ONNX"), _quiet():
        try:
            program: Any = torch.onnx.export(
                _Graph(network).eval(),
                (tensors,),
                input_names=list(samples),
                output_names=["outputs"],
                dynamic_shapes=(shapes,),
                dynamo=True,
                verbose=False,
            )
        except torch.onnx.OnnxExporterError as error:
            raise InputError(
                "PyTorch cannot write this model's encoder as ONNX: train with one of the BERT, "
                "RoBERTa or XLNet families."
            ) from error
        # The exporter notes each node's source, with the paths of this machine.
        for node in program.model.graph.all_nodes():
            node.metadata_props.clear()
        if int8:
            shrink(graph := program.model_proto)
            (folder / GRAPH).write_bytes(graph.SerializeToString())
        else:
            program.save(folder / GRAPH)


@torch.no_grad()
def _gru_weights(gru: nn.GRU) -> tuple[Tensor, Tensor, Tensor]:
    """ONNX stacks the two directions, and has the update gate before the reset gate."""

    def both(name: str) -> Tensor:
        gates = (getattr(gru, f"{name}_l0{way}").chunk(3) for way in ("", "_reverse"))
        return torch.stack([torch.cat([update, reset, new]) for reset, update, new in gates])

    return both("weight_ih"), both("weight_hh"), torch.cat([both("bias_ih"), both("bias_hh")], 1)


def _onnx_gru(
    inward: Tensor, recurrent: Tensor, biases: Tensor, states: Tensor, lengths: Tensor
) -> tuple[Tensor, Tensor]:
    """ONNX's own GRU, which takes lengths. Packed sequences cannot be exported."""
    posts, tokens, size = states.shape[0], states.shape[1], recurrent.shape[2]
    hidden, finals = torch.onnx.ops.symbolic_multi_out(
        "GRU",
        (states.transpose(0, 1), inward, recurrent, biases, lengths.int()),
        {"direction": "bidirectional", "hidden_size": size, "linear_before_reset": 1},
        dtypes=(states.dtype, states.dtype),
        shapes=((tokens, 2, posts, size), (2, posts, size)),
    )
    return hidden.permute(2, 0, 1, 3).flatten(2), finals


@contextmanager
def _quiet() -> Generator[None]:
    """Hide the exporter's notes to its own developers."""
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(logging.NOTSET)


def shrink(model: ModelProto) -> None:
    """Store the graph's matrices in a byte for each weight.

    ONNX Runtime widens them again as it loads. Its integer arithmetic would be a third faster, but
    XLM-RoBERTa's states have outliers that 8 bits cannot hold, and that changed one label in seven.
    """
    graph = model.graph
    tables = {node.input[0] for node in graph.node if node.op_type == "Gather"}
    for tensor in [tensor for tensor in graph.initializer if _is_matrix(tensor)]:
        name, weights = tensor.name, numpy_helper.to_array(tensor)
        # A scale for each token of a table, and for each output of a layer.
        largest = abs(weights).max(axis=int(name in tables), keepdims=True)
        scale = np.maximum(largest / 127, np.finfo(np.float32).tiny)
        small = np.rint(weights / scale).astype(np.int8)
        tensor.CopyFrom(numpy_helper.from_array(small, f"{name}.int8"))
        graph.initializer.append(numpy_helper.from_array(scale, f"{name}.scale"))
        widen = helper.make_node("Cast", [f"{name}.int8"], [f"{name}.wide"], to=TensorProto.FLOAT)
        graph.node.insert(0, helper.make_node("Mul", [f"{name}.wide", f"{name}.scale"], [name]))
        graph.node.insert(0, widen)


def _is_matrix(tensor: TensorProto) -> bool:
    dims = tensor.dims
    return (
        tensor.data_type == TensorProto.FLOAT
        and len(dims) == 2
        and dims[0] * dims[1] >= _LEAST_WEIGHTS
    )
