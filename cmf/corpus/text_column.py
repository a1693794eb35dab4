"""A stored column of text. Making a Python string of each row takes far longer than reading it, so that is put off."""

from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

SCANS = 60  # take about as long as making a dictionary


class TextColumn:
    def __init__(self, array: pa.ChunkedArray) -> None:
        self.array = array.cast(pa.string())
        self._scans = 0

    def __getitem__(self, row: int) -> str:
        return self.array[row].as_py()

    def take(self, rows: np.ndarray) -> "TextColumn":
        return TextColumn(self.array.take(rows))

    @cached_property
    def texts(self) -> list[str]:
        return self.array.to_pylist()

    @cached_property
    def _rows(self) -> dict[str, int]:
        return dict(zip(reversed(self.texts), reversed(range(len(self.texts))), strict=True))

    def row_of(self, text: str) -> int | None:
        """Return the first row that is exactly this text, or None."""
        if self._scans >= SCANS:
            return self._rows.get(text)
        self._scans += 1
        row = pc.index(self.array.cast(pa.binary()), text.encode(errors="surrogatepass")).as_py()
        return row if row >= 0 else None

    def rows_of(self, other: "TextColumn") -> np.ndarray:
        """Return, for each text of another column, the first row that has it here, or -1."""
        return pc.index_in(other.array, self.array).fill_null(-1).to_numpy()
