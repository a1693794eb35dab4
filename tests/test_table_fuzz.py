"""Any input gives a corpus or a clear error, quickly. CMF_FUZZ_ROUNDS makes the search longer."""

import gzip
import io
import os
import random
import sqlite3
import time
from contextlib import closing, suppress
from pathlib import Path

import pandas as pd
import pytest
import xlwt
from shapes import FILES, FOLDERS

from cmf.corpus.writing import store
from cmf.errors import CmfError
from cmf.evaluation.benchmarks import read_benchmark
from cmf.progress import Progress
from cmf.sources.files import File, gather
from cmf.sources.options import ImportOptions
from cmf.sources.schemas import Role
from cmf.sources.tables.reader import draft_of, understand

ROUNDS = int(os.environ.get("CMF_FUZZ_ROUNDS", "50"))
SLOWEST = 3  # CPU seconds for a few kilobytes, which take about a hundredth of that
PIECES = [*"\"'\t\n\r,;|:# %[]{}()<>\\.-0é\0\ufeff", "::", "\n\n", "NA", "1e999", "1.200", "-1", "9" * 30, "\n#", '""']


def _binary(write):
    write(pd.DataFrame({"a": ["x", "y"], "b": ["y", "z"], "w": [1.5, 2]}), buffer := io.BytesIO())
    return buffer.getvalue()


def _old_workbook(_, buffer):
    sheet = (book := xlwt.Workbook()).add_sheet("e")
    for place, cell in enumerate("abxyyz"):
        sheet.write(*divmod(place, 2), cell)
    book.save(buffer)


def _database():
    with closing(sqlite3.connect(":memory:")) as database:
        database.executescript(
            """PRAGMA page_size = 512;
            CREATE TABLE maker (id INTEGER PRIMARY KEY, name TEXT); INSERT INTO maker VALUES (1, 'Ann'), (2, 'Ben');
            CREATE TABLE pot (id INTEGER PRIMARY KEY, name TEXT, a INT REFERENCES maker, b INT REFERENCES pot (id));
            INSERT INTO pot VALUES (1, 'Jug', 2, NULL), (2, 'Mug', 2, 1), (3, 'Urn', 1, 1);"""
        )
        return database.serialize()


def samples():
    found = [{"export.csv": text.encode()} for text, _ in FILES.values()]
    found += [{name: text.encode() for name, (text, _) in files.items()} for files in FOLDERS.values()]
    for case in sorted((Path(__file__).parent / "imports").iterdir()):
        paths = sorted(path for path in case.rglob("*") if path.is_file())
        found.append(
            {path.relative_to(case).as_posix(): path.read_bytes() for path in paths if path.stem != "expected"}
        )
    found.append({"e.xlsx": _binary(pd.DataFrame.to_excel)})
    found.append({"e.xls": _binary(_old_workbook)})
    found.append({"e.parquet": _binary(pd.DataFrame.to_parquet)})
    found.append({"e.csv.gz": gzip.compress(b"a,b,1\nb,c,2\n", mtime=0)})
    found += [{"shop.db": _database()}] * 5
    page = "<title>{}</title><nav><a href='/'>menu</a></nav><p>Some words <a href='{}'>more</a><script>x()</script>"
    pages = {"a/oak.html": page.format("Oak", "../b/jay.html"), "b/jay.html": page.format("Jay", "#")}
    found += [{name: text.encode() for name, text in pages.items()}] * 3
    return found


def mutated(content, draw):
    for _ in range(draw.choice([0, 1, 1, 2, 5, 20])):
        start = draw.randrange(min(len(content), draw.choice([40, 4000])) + 1)
        stop = start + draw.choice([0, 0, 1, 3, 30, len(content)])
        piece = draw.choice([draw.choice(PIECES).encode()] * 6 + [b"", draw.randbytes(2), content[start:stop] * 3])
        content = content[:start] + piece + content[stop:]
    for _ in range(draw.choice([0, 0, 1, 4]) if content else 0):  # These keep the length, as a binary file needs.
        place = draw.randrange(len(content))
        content = content[:place] + draw.randbytes(1) + content[place + 1 :]
    if draw.random() < 0.15:
        content = content.replace(draw.choice([b",", b"\t", b" ", b"\n", b"1"]), draw.choice(PIECES).encode())
    return content[:20_000]


def options(files, draw):
    if draw.random() < 0.7:
        return ImportOptions()
    roles = {
        f"{draw.choice(list(files))}:{draw.randint(1, 3)}": draw.choice(list(Role)) for _ in range(draw.randint(0, 3))
    }
    return ImportOptions(roles=roles, header=draw.choice([None, None, True, False]), decimal=draw.choice([None, ","]))


@pytest.mark.parametrize("seed", range(4))
def test_damaged_files_give_a_corpus_or_a_clear_error(tmp_path, seed):
    known, stored = samples(), 0
    for number in range(ROUNDS):
        draw = random.Random(f"{seed}-{number}")
        files = draw.choice(known) | (draw.choice(known) if draw.random() < 0.15 else {})
        (folder := tmp_path / f"files-{number}").mkdir()
        (corpus := tmp_path / f"corpus-{number}").mkdir()
        for name, content in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(mutated(content, draw))
        started = time.process_time()
        with suppress(CmfError):
            read_benchmark(File.at(folder / draw.choice(list(files))))
        with suppress(CmfError):
            reading = understand(gather([folder], tmp_path), options(files, draw))
            reading.records()
            store(draft_of(reading, ""), corpus, Progress())
            stored += 1
        assert time.process_time() - started < SLOWEST, folder
    assert stored > ROUNDS / 5  # or the damage is too great to reach the builder
