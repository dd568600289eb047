"""An ONNX model's files, and how they turn text into vectors."""

import json
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from shared_core.errors import InvalidOptionError

_MODELS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_POOLING, _SENTENCE = "1_Pooling/config.json", "sentence_bert_config.json"
_SETTINGS = ("tokenizer.json", "tokenizer_config.json", "config.json", _POOLING, _SENTENCE)
_POOLING_MODES = {"cls": "cls_token", "max": "max_tokens", "lasttoken": "lasttoken"}
_MOST_TOKENS = 512
_BATCH_TOKENS = 1024


def downloaded(name: str) -> Path:
    """The folder of a hub model. A whole copy in the hub's cache is used without asking the network."""
    hub = import_module("huggingface_hub")
    for model in _MODELS:
        cached = hub.try_to_load_from_cache(name, model)
        if isinstance(cached, str):
            folder = Path(cached).parents[model.count("/")]
            if (folder / "tokenizer.json").is_file():
                return folder
    try:
        files = set(hub.list_repo_files(name))
        model = next((model for model in _MODELS if model in files), "")
        # The model comes last, so that finding it in the cache means that the rest is there.
        for file in (*_SETTINGS, f"{model}_data", model) if model else ():
            if file in files:
                path = hub.hf_hub_download(name, file)
    except Exception as error:
        raise InvalidOptionError(
            f"The model {name!r} could not be downloaded ({type(error).__name__}). Check its name and the"
            " network, or give a folder."
        ) from error
    if not model:
        raise InvalidOptionError(f"{name!r} has none of {', '.join(_MODELS)}. Choose an ONNX export.")
    return Path(path).parents[model.count("/")]


class Encoder:
    """Runs the ONNX model and tokenizer in a folder, on the CPU."""

    def __init__(self, folder: Path) -> None:
        models = [*(folder / name for name in _MODELS), *sorted(folder.glob("**/*.onnx"))]
        model = next(filter(Path.is_file, models), None)
        if model is None or not (folder / "tokenizer.json").is_file():
            raise InvalidOptionError(f"{folder} must hold tokenizer.json and an .onnx file.")
        runtime = import_module("onnxruntime")
        options = runtime.SessionOptions()
        # Idle threads would otherwise spin, and take the host's cores between turns.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        try:
            self._tokenizer, self._pad = _tokenizer(folder)
            self._pooling = _pooling(_json(folder / _POOLING))
            self._session = runtime.InferenceSession(str(model), options, providers=["CPUExecutionProvider"])
        except Exception as error:
            raise InvalidOptionError(f"The model in {folder} could not be loaded: {error}") from error
        outputs = [output.name for output in self._session.get_outputs()]
        self._output = "sentence_embedding" if "sentence_embedding" in outputs else outputs[0]

    def encode(self, texts: list[str]) -> list[list[float]]:
        """A unit vector for each of `texts`."""
        ids = [list(self._tokenizer.encode(text.encode(errors="replace").decode()).ids) for text in texts]
        # Texts of like length go together, since a batch is padded to its longest.
        waiting = sorted(range(len(ids)), key=lambda n: -len(ids[n]))
        vectors: dict[int, list[float]] = {}
        while waiting:
            size = _BATCH_TOKENS // max(1, len(ids[waiting[0]])) or 1
            batch, waiting = waiting[:size], waiting[size:]
            vectors.update(zip(batch, self._run([ids[n] for n in batch]).tolist(), strict=True))
        return [vectors[n] for n in range(len(ids))]

    def _run(self, batch: list[list[int]]) -> Any:
        ids = np.full((len(batch), max(1, len(batch[0]))), self._pad)
        lengths = np.array([max(1, len(row)) for row in batch])
        for n, row in enumerate(batch):
            ids[n, : len(row)] = row
        positions = np.broadcast_to(np.arange(ids.shape[1]), ids.shape)
        mask = positions < lengths[:, None]
        known = {"input_ids": ids, "attention_mask": mask, "position_ids": positions}
        feed = {
            given.name: known.get(given.name, 0 * ids).astype("int32" if "int32" in given.type else "int64")
            for given in self._session.get_inputs()
        }
        states = self._session.run([self._output], feed)[0].astype(np.float32)
        vectors = states if states.ndim == 2 else pooled(states, mask, self._pooling)
        return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)


def pooled(states: Any, mask: Any, mode: str) -> Any:
    """One vector for each text, from those of its tokens that are not padding."""
    if mode == "cls":
        return states[:, 0]
    if mode == "lasttoken":
        return states[np.arange(len(states)), mask.sum(axis=1) - 1]
    if mode == "max":
        return np.where(mask[:, :, None], states, -np.inf).max(axis=1)
    return (states * mask[:, :, None]).sum(axis=1) / mask.sum(axis=1, keepdims=True)


def _pooling(config: dict[str, Any]) -> str:
    flagged = (mode for mode, flag in _POOLING_MODES.items() if config.get(f"pooling_mode_{flag}"))
    return next(flagged, config.get("pooling_mode", "mean"))


def _tokenizer(folder: Path) -> tuple[Any, int]:
    """A tokenizer that truncates and does not pad, and the id to pad with."""
    config, spec = _json(folder / "config.json"), _json(folder / "tokenizer.json")
    limits = (
        _json(folder / _SENTENCE).get("max_seq_length"),
        _json(folder / "tokenizer_config.json").get("model_max_length"),
        config.get("max_position_embeddings"),
        _MOST_TOKENS,
    )
    # The file's format is the one way to set these that tokenizers 0.x and 1.x share.
    spec["padding"] = None
    spec["truncation"] = {
        "direction": "Right",
        "max_length": int(min(filter(None, limits))),
        "strategy": "LongestFirst",
        "stride": 0,
    }
    tokenizer = import_module("tokenizers").Tokenizer.from_str(json.dumps(spec))
    return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer, config.get(
        "pad_token_id"
    ) or 0


def _json(path: Path) -> dict[str, Any]:
    return dict(json.loads(path.read_bytes())) if path.is_file() else {}
