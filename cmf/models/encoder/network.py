"""Texts become unit vectors here, on ONNX Runtime or else on sentence-transformers."""

import json
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from cmf.models.encoder.files import TOKENIZER, EncoderUnavailable, Files
from cmf.models.encoder.usage import POOLINGS, Usage
from cmf.models.space import unit


class Network:
    """This is an encoder on ONNX Runtime.

    Each text runs alone, since an 8-bit network takes its scales from the whole batch, which would change the result.
    """

    def __init__(self, files: Files, most_tokens: int, threads: int = 1) -> None:
        import onnxruntime
        import tokenizers

        # This is needed on Windows, and in a program that imported it before us.
        onnxruntime.disable_telemetry_events()
        self.files = files
        self.threads = threads
        self.usage = Usage()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # The texts run in parallel, so each needs only one thread.
        options.log_severity_level = 4
        try:
            self._session = onnxruntime.InferenceSession(
                files.folder / files.network, options, ["CPUExecutionProvider"]
            )
            self._inputs = [one.name for one in self._session.get_inputs()]
            outputs = [one.name for one in self._session.get_outputs()]
            self._output = "sentence_embedding" if "sentence_embedding" in outputs else outputs[0]
            cut = {"max_length": most_tokens, "stride": 0, "strategy": "LongestFirst", "direction": "Right"}
            declared = json.loads((files.folder / TOKENIZER).read_bytes()) | {"padding": None, "truncation": cut}
            tokenizer = tokenizers.Tokenizer.from_str(json.dumps(declared))
            # In version 1 of the library, a tokenizer must be compiled. sentence-transformers still needs an earlier
            # version.
            self._tokenizer: Any = tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer
            trial = self._run("a text")
        except Exception as error:  # ONNX Runtime's errors have no base class of their own.
            raise EncoderUnavailable(f"'{files.source}' does not run as a text encoder: {error}") from error
        self.pools_itself = trial.ndim == 1
        self.width = trial.shape[-1]

    def _run(self, text: str) -> np.ndarray:
        tokens = np.array([self._tokenizer.encode(text).ids], np.int64)
        if not tokens.size:
            return np.zeros((1, self.width), np.float32)
        given = {"input_ids": tokens, "attention_mask": np.ones_like(tokens), "token_type_ids": np.zeros_like(tokens)}
        return self._session.run([self._output], {name: given[name] for name in self._inputs})[0][0]

    def _pooled(self, text: str) -> np.ndarray:
        output = self._run(self.usage.prefix + text)
        return output if self.pools_itself else POOLINGS[self.usage.pooling](output)

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        """Return a row for each text, which is zero for an empty one. Equal texts run once."""
        distinct = sorted(set(texts) - {""})
        vectors = np.zeros((len(distinct) + 1, self.width), np.float32)
        with ThreadPoolExecutor(self.threads) as executor:
            for row, pooled in enumerate(executor.map(self._pooled, distinct)):
                vectors[row] = pooled
        rows = {text: row for row, text in enumerate(distinct)}
        return unit(vectors)[[rows.get(text, -1) for text in texts]]


class LibraryNetwork(Network):
    """A model without an ONNX file runs on sentence-transformers, which pools and prefixes as the model declares."""

    def __init__(self, files: Files, most_tokens: int, threads: int = 1) -> None:
        try:
            from sentence_transformers import SentenceTransformer
        except ImportError:
            raise EncoderUnavailable(
                f"'{files.source}' has no ONNX file, so it needs a further library: "
                "pip install 'cmf-explorer[encoders]'."
            ) from None
        self.files, self.usage, self.pools_itself = files, Usage(), True
        revision = None if Path(files.source).is_dir() else files.revision
        try:
            self._model = SentenceTransformer(files.source, revision=revision, device="cpu")
            self._model.max_seq_length = min(most_tokens, self._model.max_seq_length or most_tokens)
            self.width = self._model.encode(["a text"], show_progress_bar=False).shape[1]
        except Exception as error:  # The library passes on the errors of torch, transformers and the hub.
            raise EncoderUnavailable(f"'{files.source}' does not run as a text encoder: {error}") from error

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        vectors = self._model.encode(list(texts), prompt=self.usage.prefix or None, show_progress_bar=False)
        return unit(np.asarray(vectors, np.float32)) * np.array([bool(text) for text in texts])[:, None]


def network_of(files: Files, most_tokens: int, threads: int) -> Network:
    return (Network if files.network else LibraryNetwork)(files, most_tokens, threads)
