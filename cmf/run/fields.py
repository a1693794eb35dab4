"""What a run found each field to be worth, in words that a user can check."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

HOW_WEIGHED = "A field weighs more if it says much, and the others bear it out."
_VERDICTS = {0.7: "counts most", 0.3: "counts", 0.05: "counts a little", 0: "hardly counts"}
_DAMPED = {0.5: "square root", 0.25: "fourth root"}


def _remarks(learned: dict[str, Any]) -> list[str]:
    remarks = {
        "as you asked": learned.get("is_given"),
        "its links are taken to go both ways, since none comes back": learned.get("both_ways"),
        f"its weights are damped to their {_DAMPED.get(learned.get('power', 1))}": learned.get("power", 1) != 1,
        "an entity's name counts as part of it": learned.get("takes_names"),
        "labels that share a word count as alike": learned.get("takes_words"),
    }
    return [remark for remark, holds in remarks.items() if holds]


def _rows(manifest: dict[str, Any]) -> list[tuple[str, float, str]]:
    fields = manifest.get("fields", {}) | {
        name: {"weight": w} for name, w in manifest.get("vector_weights", {}).items()
    }
    rows = []
    for name, learned in sorted(fields.items(), key=lambda field: -field[1]["weight"]):
        verdict = next(words for least, words in _VERDICTS.items() if learned["weight"] >= least)
        rows.append((name, learned["weight"], "; ".join([verdict, *_remarks(learned)])))
    return rows


def fields_table(manifest: dict[str, Any]) -> "pd.DataFrame":
    """Return a row for each field of a run, the weightiest first."""
    import pandas as pd

    return pd.DataFrame(_rows(manifest), columns=["field", "weight", "meaning"])


def fields_in_words(manifest: dict[str, Any]) -> list[str]:
    lines = [f"  {name} {weight:.2f}: {meaning}" for name, weight, meaning in _rows(manifest)]
    return [f"{HOW_WEIGHED} --weight FIELD=W overrides that.", *lines] if lines else []


def weights_in_a_sentence(fields: "pd.DataFrame") -> str:
    verdicts = fields.groupby(fields.meaning.str.partition(";")[0], sort=False).field.agg(", ".join)
    return " ".join(f"What {verdict}: {names}." for verdict, names in verdicts.items())
