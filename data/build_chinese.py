"""Derives wordnet/chinese.parquet: `python data/build_chinese.py wn-data-cmn.tab.xz`.

The source is the Chinese Open Wordnet (Wang and Bond 2013). The table has the shape of nouns.parquet: each Chinese
noun with its senses, the most prominent first. Its rows are ordered so that the commonest nouns come first.
"""

import sys
from collections import Counter
from pathlib import Path

import pandas as pd

FOLDER = Path(__file__).parent / "wordnet"


def build(source: Path) -> pd.DataFrame:
    senses = pd.read_parquet(FOLDER / "senses.parquet")
    pairs = pd.read_csv(source, sep="\t", names=["id", "kind", "noun"], comment="#", usecols=range(3), quoting=3)
    pairs = pairs[pairs.kind == "cmn:lemma"].dropna()
    pairs["noun"] = pairs.noun.str.replace("+", "").str.strip()
    # The source counts no uses. A sense is as prominent as it is pointed to, and a noun as common as it is in others.
    pointers = Counter(target for links in senses.links[senses.common] for target in links)
    parts = Counter(noun[start:stop] for noun in pairs.noun for stop in range(len(noun) + 1) for start in range(stop))
    pairs["sense"] = pd.Index(senses.id).get_indexer(pairs.id)
    pairs = pairs[pairs.sense >= 0].drop_duplicates(["noun", "sense"])
    pairs = pairs[senses.common.to_numpy()[pairs.sense]]
    pairs = pairs.assign(pointers=pairs.sense.map(pointers)).sort_values("pointers", ascending=False, kind="stable")
    nouns = pairs.groupby("noun").sense.agg(list).rename("senses").reset_index()
    # One character is part of many words without being the usual word itself, so it comes after longer ones.
    order = nouns.noun.map(lambda noun: (len(noun) == 1, -parts[noun]))
    return nouns.loc[order.sort_values(kind="stable").index]


if __name__ == "__main__":
    table = build(Path(sys.argv[1]))
    table.to_parquet(FOLDER / "chinese.parquet", index=False, compression="zstd", compression_level=12)
    print(f"chinese: {len(table):,} rows")
