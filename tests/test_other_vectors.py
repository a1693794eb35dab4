"""Another tool's vectors as a run, any run as a further matrix, and labels as a way to score."""

import gzip

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from support import AWKWARD, GROUPS, planted_frames, planted_ratings, read_csv

import cmf
from cmf.evaluation import classification, scores
from cmf.evaluation.benchmarks import from_frame
from cmf.run.export import FORMATS, as_archive

NAMES = [f"e{entity:04d}" for entity in range(120)]


@pytest.mark.parametrize("suffix", FORMATS)
def test_what_we_export_comes_back(command, tmp_path, suffix):
    renamed = dict(zip(NAMES, [*AWKWARD, "two words", "two_words", "Zürich, ZH"], strict=False))
    frames = {name: frame.replace(renamed) for name, frame in planted_frames().items()}
    run = cmf.train(cmf.Corpus.from_frames(name="c", **frames), dimensions=16, name="ours")
    command("export", "ours", tmp_path / f"v{suffix}", "--kind", "all")
    command("runs", "--add", tmp_path / f"v{suffix}", "--corpus", "c", "--name", "back")
    assert "Matched 120 of 120" in command.output.err
    np.testing.assert_allclose(cmf.load_run("back").vectors, run.vectors, atol=1e-6)
    (tmp_path / "download.zip").write_bytes(as_archive(run, suffix, ["entity"]))
    np.testing.assert_allclose(
        cmf.runs(tmp_path / "download.zip", corpus="c", name="z").vectors, run.vectors, atol=1e-6
    )


def test_compressed_vectors_are_read(planted, tmp_path):
    (packed := tmp_path / "glove.txt.gz").write_bytes(gzip.compress(b"e0001 3 4\ne0002 1 0\n"))
    assert cmf.runs(packed, corpus=planted, name="glove").relatedness("e0001", "e0002") == pytest.approx(0.6)


def test_added_runs_are_never_taken_for_each_other(planted, command):
    def add(name, seed):
        return cmf.runs(cmf.train(planted, dimensions=4, seed=seed).to_gensim(), corpus=planted, name=name)

    ratings = [from_frame(planted_ratings(), "rated", None)]
    assert scores.score([add("one", 1), add("two", 2)], ratings, over_seeds=True).run.tolist() == ["one", "two"]

    def compared():
        return set(cmf.compare(planted, planted_ratings(), models=["cmf"], join="one", dimensions=4).run)

    first = compared()
    assert compared() == first
    command("delete", "run", "one", "--yes")
    add("one", 3)
    assert compared().isdisjoint(first)


def test_what_is_not_matched_is_reported(planted, tmp_path):
    (glove := tmp_path / "glove.txt").write_text("E0001 0 1\ne0001 3 4\ne0002 1 0\nnobody 1 1\n")
    run = cmf.runs(glove, corpus=planted, name="glove")
    assert run.relatedness("e0001", "e0002") == pytest.approx(0.6)
    notes = " ".join(run.manifest["notes"])
    for expected in (
        "vectors that name no entity, such as 'nobody' (1)",
        "vectors that repeat an entity (1)",
        "118 entities have no",
    ):
        assert expected in notes
    assert "percentile" in run.explain("e0001", "e0002").what.tolist()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a 1 2\n", "no entity"),
        ("e0001 1 nan\n", "finite"),
        ("99999999 300\ne0001 1\n", "cannot be read"),
        ("x y\n", "read"),
    ],
)
def test_bad_vectors_are_refused(planted, tmp_path, text, message):
    (tmp_path / "v.txt").write_text(text)
    with pytest.raises(cmf.CmfError, match=message):
        cmf.runs(tmp_path / "v.txt", corpus=planted, name="bad")
    assert cmf.runs().empty


def test_a_joined_run_counts_only_if_it_fits_the_corpus(planted, command):
    noise = np.random.default_rng(0).standard_normal((120, 16))
    cmf.runs(pd.DataFrame(noise, NAMES), corpus=planted, name="noise")
    plain = cmf.train(planted, relations="links")
    np.testing.assert_array_equal(cmf.train(planted, relations="links", join="noise").vectors, plain.vectors)
    cmf.train(planted, "lsa", dimensions=4, name="text")
    command("train", "--corpus", "planted", "--relations", "links", "--join", "text", "--name", "both")
    command("delete", "run", "text", "--yes")
    both = cmf.load_run("both")
    assert both.relatedness("e0001", "e0005") > plain.relatedness("e0001", "e0005")
    assert "joined run" in both.explain("e0001", "e0005").name.tolist()
    with pytest.raises(cmf.CmfError, match="has seen the links"):
        cmf.compare(planted, models=["cmf"], link_prediction=True, join="noise")


def test_the_protocol_matches_scikit_learn():
    random = np.random.default_rng(0)
    vectors = random.standard_normal((200, 6))
    truth = vectors[:, :4] + random.standard_normal((200, 4)) > 0.5
    counts = truth[60:].sum(axis=1)
    chances = OneVsRestClassifier(LogisticRegression(C=10)).fit(vectors[:60], truth[:60]).predict_proba(vectors[60:])
    expected = np.array(
        [np.isin(range(4), np.argsort(-row)[:count]) for row, count in zip(chances, counts, strict=True)]
    )
    predicted = classification.predict(vectors[:60], truth[:60], vectors[60:], counts, 10)
    np.testing.assert_array_equal(predicted, expected)


def test_labels_in_any_shape_give_the_same_table(planted, command, tmp_path):
    cmf.train(planted, relations="links,words", dimensions=4, name="r")
    own = {name: [f"{row % GROUPS}", *["9"] * (row % 2 == 0)] for row, name in enumerate(NAMES)} | {"stray": ["0"]}
    shapes = {
        "ragged.txt": "".join(f"{name} {' '.join(labels)}\n" for name, labels in own.items()),
        "long.csv": "Label;ID\n" + "".join(f"{one};{name}\n" for name in reversed(own) for one in own[name]),
        "lists.csv": "id,year,labels\n" + "".join(f"{name},1999,{'|'.join(labels)}\n" for name, labels in own.items()),
    }
    tables = []
    for name, text in shapes.items():
        (tmp_path / name).write_text(text)
        tables.append(
            read_csv(command("classify", "r", "--labels", tmp_path / name, "--share", 0.3, "--format", "csv"))
        )
        assert "1 that name no entity, such as 'stray'" in command.output.err
        pd.testing.assert_frame_equal(tables[0], tables[-1])
    assert list(tables[0])[:5] == ["run", "model", "share", "micro_f1", "macro_f1"]
    assert (tables[0].entities[0], tables[0].labels[0]) == (120, 5)
    assert tables[0].micro_f1[0] > 0.95


def test_shuffled_labels_score_chance_and_seen_ones_are_flagged(planted):
    run = cmf.train(planted, dimensions=4)
    shuffled = pd.Series(np.random.default_rng(0).integers(4, size=120), NAMES)
    assert cmf.classify(run, shuffled).micro_f1[0] == pytest.approx(0.25, abs=0.07)
    assert "categories" in cmf.classify(run, planted_frames()["categories"]).note[0]
    with pytest.raises(cmf.CmfError, match="no vectors"):
        cmf.classify(cmf.train(planted, "wlm"), shuffled)
    with pytest.raises(cmf.CmfError, match="between 0 and 1"):
        cmf.classify(run, shuffled, share=10)


def test_two_columns_of_a_frame_can_be_chosen_as_the_labels(planted):
    run = cmf.train(planted, dimensions=4)
    labels = pd.DataFrame({"id": planted.ids, "group": [int(name[1:]) % GROUPS for name in planted.ids]})
    mixed = labels.assign(other=1)[["other", "group", "id"]]
    assert cmf.classify(run, mixed, columns="ID,2").equals(cmf.classify(run, labels))


def test_matches_are_shown_where_no_pair_is_covered(planted, command):
    cmf.train(planted, dimensions=4, name="r")
    shown = read_csv(command("matches", "r", "--benchmark", "wordsim353", "--format", "csv"))
    assert shown.flag.tolist() == ["dropped"] * 353
