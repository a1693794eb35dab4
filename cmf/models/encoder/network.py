"""Texts to unit vectors, on ONNX Runtime."""

import json
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from cmf.errors import PrivateError
from cmf.models.encoder.files import POOLING, TOKENIZER, Files
from cmf.models.vectors import unit

BATCH_TOKENS = 512


class Network:
    def __init__(self, files: Files, most_tokens: int, threads: int = 1) -> None:
        import onnxruntime
        import tokenizers

        self.files = files
        self.threads = threads
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # the batches are the parallelism
        options.log_severity_level = 4
        pooling = files.folder / POOLING
        try:
            self._by_first_token = pooling.exists() and json.loads(pooling.read_bytes()).get("pooling_mode_cls_token")
            self._session = onnxruntime.InferenceSession(
                files.folder / files.network, options, ["CPUExecutionProvider"]
            )
            tokenizer = tokenizers.Tokenizer.from_file(str(files.folder / TOKENIZER))
            tokenizer.padding = None
            tokenizer.truncation = tokenizers.Truncation(max_length=most_tokens)
            self._tokenizer = tokenizer.compile()
            self.width = self._pooled(np.array([self._tokenizer.encode("a text").ids])).shape[1]
        except Exception as error:  # ONNX Runtime's have no base of their own
            raise PrivateError(f"'{files.source}' does not run as a text encoder: {error}") from error

    def _pooled(self, tokens: np.ndarray) -> np.ndarray:
        given = {"input_ids": tokens, "attention_mask": np.ones_like(tokens), "token_type_ids": np.zeros_like(tokens)}
        inputs = {one.name: given[one.name].astype(np.int64) for one in self._session.get_inputs()}
        outputs = self._session.run(None, inputs)
        if whole_texts := [output for output in outputs if output.ndim == 2]:
            names = [output.name for output in self._session.get_outputs()]
            if len(outputs) == 1 or "sentence_embedding" in names:
                return whole_texts[-1]
        return outputs[0][:, 0] if self._by_first_token else outputs[0].mean(axis=1)

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        """Zero for an empty text. A batch holds texts of one length, so none is padded, and equal texts run once."""
        distinct = sorted(set(texts) - {""})
        tokens = [self._tokenizer.encode(text).ids for text in distinct]
        lengths = np.array([len(own) for own in tokens])
        batches = []
        for length in np.unique(lengths[lengths > 0]):
            alike, step = np.flatnonzero(lengths == length), max(BATCH_TOKENS // length, 1)
            batches += [alike[start : start + step] for start in range(0, len(alike), step)]
        vectors = np.zeros((len(distinct) + 1, self.width), np.float32)
        with ThreadPoolExecutor(self.threads) as executor:
            results = executor.map(self._pooled, (np.array([tokens[text] for text in batch]) for batch in batches))
            for batch, pooled in zip(batches, results, strict=True):
                vectors[batch] = pooled
        rows = {text: row for row, text in enumerate(distinct)}
        return unit(vectors)[[rows.get(text, -1) for text in texts]]
