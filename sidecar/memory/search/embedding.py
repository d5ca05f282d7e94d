"""The sentence model: fetching it when a person asks, and running it in a worker process."""

import os
import shutil
from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from sidecar.api.errors import SidecarError

MODEL = "Xenova/all-MiniLM-L6-v2"
DIMENSIONS = 384
_WEIGHTS, _TOKENIZER = "onnx/model_quantized.onnx", "tokenizer.json"
_LONGEST_TOKENS = 256
INSTALL_HINT = "Install the extra: pip install 'memory-sidecar[semantic]'."


def model_folder(data_folder: str) -> Path:
    return Path(data_folder, "models", MODEL.rpartition("/")[2])


@cache
def has_libraries() -> bool:
    return all(find_spec(name) for name in ("huggingface_hub", "numpy", "onnxruntime", "tokenizers"))


def is_downloaded(folder: Path) -> bool:
    return os.path.isfile(f"{folder}/{_WEIGHTS}") and os.path.isfile(f"{folder}/{_TOKENIZER}")


def download(folder: Path) -> None:
    if not has_libraries():
        raise SidecarError(
            "UNAVAILABLE", "Search by meaning needs libraries that are not installed.", INSTALL_HINT
        )
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import hf_hub_download

    try:
        for name in (_TOKENIZER, _WEIGHTS):
            hf_hub_download(MODEL, name, local_dir=folder)
    except Exception as error:  # the client raises those of several HTTP libraries
        hint = f"Check the network, or copy {_TOKENIZER} and {_WEIGHTS} into {folder}."
        raise SidecarError("UNAVAILABLE", f"{MODEL} cannot be downloaded: {error}", hint) from None


def remove(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)


@cache
def _load(folder: str) -> tuple[Any, Any]:
    import onnxruntime
    from tokenizers import Tokenizer

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(
        f"{folder}/{_WEIGHTS}", options, providers=["CPUExecutionProvider"]
    )
    return Tokenizer.from_file(f"{folder}/{_TOKENIZER}").compile(), session


def embed(folder: str, texts: Sequence[str]) -> list[bytes]:
    """Unit vectors, as half-precision floats. Each text runs alone, so that none depends on its batch."""
    import numpy

    tokenizer, session = _load(folder)
    vectors = []
    for text in texts:
        ids = tokenizer.encode(text, padding=None, truncation=None).ids
        tokens = numpy.array([[*ids[:-1][: _LONGEST_TOKENS - 1], ids[-1]]], dtype=numpy.int64)
        inputs = {
            "input_ids": tokens,
            "attention_mask": numpy.ones_like(tokens),
            "token_type_ids": numpy.zeros_like(tokens),
        }
        mean = session.run(None, inputs)[0][0].mean(axis=0)
        vectors.append((mean / numpy.linalg.norm(mean)).astype("<f2").tobytes())
    return vectors
