"""SmolLM2-135M-Instruct on the CPU. Its architecture is small enough for NumPy, which spares CI PyTorch."""

import json
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from jinja2.sandbox import ImmutableSandboxedEnvironment
from tokenizers import Tokenizer

NAME = "HuggingFaceTB/SmolLM2-135M-Instruct"


class SmolLM:
    def __init__(self):
        self.config = json.loads(_file("config.json").read_bytes())
        self.weights = _tensors(_file("model.safetensors"))
        tokenizer = Tokenizer.from_file(str(_file("tokenizer.json")))
        self.tokenizer = tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer
        source = json.loads(_file("tokenizer_config.json").read_bytes())["chat_template"]
        self.template = ImmutableSandboxedEnvironment().from_string(source)

    def tokens(self, messages):
        """What the model reads for OpenAI-format `messages`."""
        text = self.template.render(messages=messages, add_generation_prompt=True)
        return list(self.tokenizer.encode(text).ids)

    def answer(self, messages, most=24):
        """The greedy reply."""
        unread, cache, written = self.tokens(messages), {}, []
        while len(written) < most:
            unread = [int(self._logits(unread, cache).argmax())]
            if unread == [self.config["eos_token_id"]]:
                break
            written += unread
        return self.tokenizer.decode(written)

    def _logits(self, tokens, cache):
        embeddings = self.weights["model.embed_tokens.weight"]
        x = embeddings[tokens]
        for n in range(self.config["num_hidden_layers"]):
            layer = f"model.layers.{n}"
            x = x + self._attention(self._norm(x, f"{layer}.input_layernorm"), f"{layer}.self_attn", cache)
            x = x + self._mlp(self._norm(x, f"{layer}.post_attention_layernorm"), f"{layer}.mlp")
        return embeddings @ self._norm(x[-1], "model.norm")

    def _attention(self, x, name, cache):
        groups = self.config["num_key_value_heads"]
        width = self.config["hidden_size"] // self.config["num_attention_heads"]
        # Each is (group of heads, head in the group, position, width).
        q, k, v = (
            self._linear(x, f"{name}.{part}_proj").reshape(len(x), groups, -1, width).transpose(1, 2, 0, 3)
            for part in "qkv"
        )
        old_k, old_v = cache.get(name, (k[:, :, :0], v[:, :, :0]))
        places = old_k.shape[2] + np.arange(len(x))
        q, k = self._rotated(q, places), self._rotated(k, places)
        k, v = cache[name] = np.concatenate([old_k, k], axis=2), np.concatenate([old_v, v], axis=2)
        scores = np.where(np.arange(k.shape[2]) <= places[:, None], q @ k.swapaxes(2, 3), -np.inf)
        shares = np.exp((scores - scores.max(-1, keepdims=True)) / width**0.5)
        mixed = shares @ v / shares.sum(-1, keepdims=True)
        return self._linear(mixed.transpose(2, 0, 1, 3).reshape(len(x), -1), f"{name}.o_proj")

    def _rotated(self, x, places):
        first, second = np.split(x, 2, axis=-1)
        half = first.shape[-1]
        angles = (places[:, None] * self.config["rope_theta"] ** (-np.arange(half) / half)).astype(np.float32)
        cos, sin = np.cos(angles), np.sin(angles)
        return np.concatenate([first * cos - second * sin, second * cos + first * sin], axis=-1)

    def _mlp(self, x, name):
        gate = self._linear(x, f"{name}.gate_proj")
        silu = gate * (1 + np.tanh(gate / 2)) / 2  # This form of the sigmoid cannot overflow.
        return self._linear(silu * self._linear(x, f"{name}.up_proj"), f"{name}.down_proj")

    def _norm(self, x, name):
        size = np.sqrt((x * x).mean(-1, keepdims=True) + self.config["rms_norm_eps"])
        return x / size * self.weights[f"{name}.weight"]

    def _linear(self, x, name):
        return x @ self.weights[f"{name}.weight"].T


def _file(name):
    return Path(hf_hub_download(NAME, name))


def _tensors(path):
    """A safetensors file of bfloat16, which is the upper half of a float32."""
    data = path.read_bytes()
    start = 8 + int.from_bytes(data[:8], "little")
    header, tensors = json.loads(data[8:start]), {}
    header.pop("__metadata__", None)
    for name, entry in header.items():
        assert entry["dtype"] == "BF16"
        first, end = entry["data_offsets"]
        halves = np.frombuffer(data, "<u2", (end - first) // 2, start + first)
        tensors[name] = (halves.astype(np.uint32) << 16).view(np.float32).reshape(entry["shape"])
    return tensors
