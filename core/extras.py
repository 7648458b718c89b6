"""The optional parts of an installation."""

import sys
from collections.abc import Sequence
from importlib.util import find_spec

from .errors import InputError, some

_MODULES = {
    "cluster": ("distributed",),
    "doccano": ("doccano_client",),
    "neural": ("torch", "transformers"),
    "onnx": ("onnxruntime", "onnx", "onnxscript", "tokenizers"),
}
# The last Python for which these have wheels. On a later one, pyproject.toml leaves them out.
_LAST_PYTHON = {"gensim": (3, 13), "onnxruntime": (3, 14)}


def require_extra(extra: str, who: str, also: Sequence[str] = ()) -> None:
    """Stop with the command that installs `extra`, if `who` needs it and it is missing.

    `also` are modules of the extra that only some of its uses need.
    """
    missing = [name for name in (*_MODULES[extra], *also) if not find_spec(name)]
    for name in missing:
        if (last := _LAST_PYTHON.get(name)) and sys.version_info[:2] > last:
            raise InputError(
                f"{who} needs {name}, which Saring's {extra} extra leaves out on this Python for "
                f"lack of a wheel: use Python {last[0]}.{last[1]}, or try `pip install {name}`."
            )
    if missing:
        raise InputError(
            f"{who} needs Saring's {extra} extra ({some(missing)}): "
            f'run `pip install ".[{extra}]"` in your clone of Saring.'
        )
