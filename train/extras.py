"""The optional parts of an installation."""

from importlib.util import find_spec

from ..core import InputError
from ..core.errors import some

_MODULES = {
    "cluster": ("distributed",),
    "neural": ("torch", "transformers", "gensim"),
    "onnx": ("onnxruntime", "onnx", "onnxscript", "tokenizers"),
}


def require_extra(extra: str, who: str) -> None:
    if missing := [name for name in _MODULES[extra] if not find_spec(name)]:
        raise InputError(
            f"{who} needs Saring's {extra} extra ({some(missing)}): "
            f'run `pip install ".[{extra}]"` in your clone of Saring.'
        )
