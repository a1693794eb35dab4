"""The text encoder, alone and as a further matrix. These tests fetch the real model, once."""

import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import plain
import pytest
from support import edges, planted_frames

import cmf
from cmf.api.workspace import Workspace
from cmf.models.cmf.earning import fit_with
from cmf.models.encoder import files, usage
from cmf.models.encoder.encoding import Encoding
from cmf.models.encoder.network import Network
from cmf.models.settings import DEFAULT_ENCODER
from cmf.progress import Progress
from cmf.query.reasons import main_shared
from cmf.query.text import search, terms
from cmf.workspace.planning import chosen_models
from cmf.workspace.searching import indexed
from cmf.workspace.tasks import Compare

THINGS = [
    "violin cello guitar piano flute trumpet drum harp oboe banjo clarinet saxophone",
    "lion tiger zebra wolf rabbit horse elephant giraffe monkey fox deer leopard",
    "apple banana cherry grape lemon mango peach pear plum melon apricot strawberry",
    "France Brazil Japan Kenya Canada Egypt India Norway Peru Spain Vietnam Poland",
]
KIND = {name: kind for kind, names in enumerate(THINGS) for name in names.split()}
TO_FOREIGN = str.maketrans("aeioulnrst", "uoaeitsnlr")


@pytest.fixture
def things():
    rings = [names.split() for names in THINGS]
    links = [(ring[place], ring[place - step]) for ring in rings for place in range(1, 12) for step in (1, 3)]
    return cmf.Corpus.from_frames(name="things", links=edges(*links), aliases=edges(("tuba", "bass horn")))


def test_the_encoder_alone_knows_the_kinds_and_records_its_revision(things, command):
    command("train", "--corpus", "things", "--model", "encoder")
    run = cmf.load_run("things-encoder")
    assert np.mean([KIND.get(run.neighbors(name, count=1).name[0]) == kind for name, kind in KIND.items()]) > 0.9
    assert run.vectors.shape == (49, 384)
    assert run.manifest["encoder"]["revision"] == files.find(DEFAULT_ENCODER, Progress()).folder.name
    assert cmf.train(things, "encoder", dimensions=8).vectors.shape == (49, 8)


def test_it_places_what_the_links_cannot_and_reads_new_things(things):
    run = cmf.train(things, encoder=True, name="both")
    assert run.manifest["vector_weights"] == {"encoder": 1.75 * (1 + 0)}  # There is no text, so the brevity is 0.
    assert KIND[run.neighbors("tuba").name[0]] == 0
    assert KIND[run.names[(run.vectors @ run.transform(encoder="a sweet fruit")).argmax()]] == 2
    assert "encoder" in run.explain("lion", "fox").name.tolist()
    assert len(run.search("schoolwork", 100)) == things.size  # Those below the mean are ranked too.
    larger = cmf.extend(run, cmf.Corpus.from_frames(links=edges(("Germany", "Sweden"))), name="larger")
    assert KIND[larger.neighbors("Germany", count=2).query("name != 'Sweden'").name.iloc[0]] == 3
    assert "encoder" in larger.explain("Germany", "France").name.tolist()
    assert larger.search("a Scandinavian kingdom", 2).name.isin(["Sweden", "Norway"]).all()


def test_names_in_a_script_that_it_cannot_read_earn_it_little_though_it_reads_the_texts():
    called = {name: chr(0x5000 + 37 * place) + chr(0x6000 + 53 * place) for place, name in enumerate(KIND)}
    texts = edges(*((called[name], f"{name} among {THINGS[kind]}") for name, kind in KIND.items()))
    assert 0 < cmf.train(cmf.Corpus.from_frames(texts=texts), encoder=True).manifest["vector_weights"]["encoder"] < 1


def catalogue():
    """Each row describes a thing by four of its kind. Its name is random letters, which tell nothing."""
    random, kinds = np.random.default_rng(0), np.arange(400) % len(THINGS)
    about = ["This one is about the " + ", the ".join(random.choice(THINGS[kind].split(), 4)) for kind in kinds]
    names = ["".join(random.choice(list("bcdfghjklmnpqrstvwz"), 7)).title() for _ in kinds]
    return pd.DataFrame({"id": range(len(kinds)), "name": names, "description": about})


def with_encoder(table, model="cmf", **roles):
    corpus = cmf.Corpus.from_frames(things=table, roles={"description": "text"} | roles)
    return cmf.train(corpus, model, **{"encoder": True} if model == "cmf" else {})


def weight_of(run):
    return run.manifest["vector_weights"]["encoder"]


def test_in_a_catalogue_its_weight_follows_the_share_that_it_reads():
    table = catalogue()
    assert weight_of(with_encoder(table)) == pytest.approx(1.75)
    makers = [f"maker {'abcd'[row % 4]}{'efghijklmn'[row // 4 % 10]}" for row in table.index]
    run = with_encoder(table.assign(maker=makers), maker="feature")
    squares = run.fields().set_index("field").weight.drop("encoder").clip(0.01) ** 2
    share = 1 - squares["maker"] / squares.sum()
    assert share < 0.9
    assert weight_of(run) == pytest.approx(1.75 * share**2, rel=1e-3)


def test_it_earns_less_in_a_language_that_it_does_not_know():
    table = catalogue()
    foreign = table.description.str.translate(TO_FOREIGN)
    assert 0 < weight_of(with_encoder(table.assign(description=foreign))) < weight_of(with_encoder(table)) - 0.5


def test_a_direction_that_all_its_vectors_share_costs_it_no_weight(monkeypatch):
    """The cosines of some encoders, such as E5, all lie above 0.7."""
    table = catalogue()
    foreign = table.assign(description=table.description.str.translate(TO_FOREIGN))
    usual, both_forms = [weight_of(with_encoder(rows)) for rows in (table, foreign)], Encoding._plain_and_enciphered

    def crowded(encoding, texts):
        return [plain.unit(np.c_[rows, np.full(len(rows), 2)]) for rows in both_forms(encoding, texts)]

    monkeypatch.setattr(Encoding, "_plain_and_enciphered", crowded)
    assert [weight_of(with_encoder(rows)) for rows in (table, foreign)] == pytest.approx(usual, rel=1e-2)


def test_the_name_counts_in_its_row_by_the_root_of_its_weight_and_so_it_does_for_new_rows():
    table, roles = catalogue(), {"description": "text"}
    run = cmf.train(cmf.Corpus.from_frames(things=table[:-1], roles=roles), encoder=True, weight="name=0.04,words=1")
    texts = table.name, table.name + ": " + table.description
    names, descriptions = (run.encoder.network.encode(list(own)) for own in texts)
    names, descriptions = (plain.unit(rows - rows[:-1].sum(axis=0) / len(rows)) for rows in (names, descriptions))
    expected = plain.unit(0.2 * names + descriptions)[[0, -1]]
    larger = cmf.extend(run, cmf.Corpus.from_frames(things=table[-1:], roles=roles), name="larger")
    rows = dict(zip(larger.corpus.ids, larger.fitted.relations[-1].vectors(), strict=True))
    np.testing.assert_allclose([rows["0"], rows["399"]], expected, atol=2e-3)


def test_what_two_things_share_is_given_before_their_meaning(things):
    run = with_encoder(catalogue())
    for other in run.neighbors("0").id:
        reasons = run.explain("0", other).query("what.str.startswith('shared')").name.tolist()
        assert (len(reasons) > 1, reasons[-1]) == (True, "encoder")
        assert main_shared(run, 0, run.corpus.ids.index(other)).startswith("same words: ")
    unlinked = cmf.train(things, encoder=True)
    assert main_shared(unlinked, *map(unlinked.names.index, ("tuba", "trumpet"))) == "near in meaning"


def test_a_mere_id_is_not_read():
    numbered = catalogue().drop(columns="name")
    lettered = numbered.assign(id="P" + numbered.id.astype(str))
    first, second = (with_encoder(table, "encoder") for table in (numbered, lettered))
    np.testing.assert_allclose(first.vector("7"), second.vector("P7"), atol=1e-3)


@pytest.mark.parametrize("prefix", ["", "user_"])
def test_where_it_knows_nothing_it_changes_nothing_and_says_so(prefix):
    links = planted_frames()["links"].map(lambda name: f"{prefix}{int(name[1:])}")
    corpus = cmf.Corpus.from_frames(links=links)
    run = cmf.train(corpus, encoder=True, dimensions=8)
    np.testing.assert_array_equal(run.vectors, cmf.train(corpus, dimensions=8).vectors)
    assert any("by chance only" in note for note in run.manifest["notes"])


def test_encodings_are_cached_by_batch_and_the_same_on_any_threads(things, monkeypatch):
    first = cmf.train(things, "encoder", threads=1)
    network = Network(files.find(DEFAULT_ENCODER, Progress()), 128, threads=2)
    texts = ["a", "", "two words", "a", *KIND]
    threaded = network.encode(texts)
    network.threads = 1
    np.testing.assert_array_equal(threaded, network.encode(texts))
    assert not threaded[1].any()
    monkeypatch.setattr(Network, "encode", lambda *_: pytest.fail("encoded again"))
    np.testing.assert_array_equal(first.vectors, cmf.train(things, "encoder", threads=2).vectors)


def test_a_folder_serves_and_a_change_to_it_is_noticed(things, tmp_path, caplog):
    found = files.find(DEFAULT_ENCODER, Progress())
    (folder := tmp_path / "mine").mkdir()
    with pytest.raises(cmf.CmfError, match="holds no encoder"):
        cmf.train(things, encoder=folder)
    shutil.copyfile(found.folder / files.TOKENIZER, folder / files.TOKENIZER)
    shutil.copyfile(found.folder / found.network, folder / "model.onnx")
    cmf.train(things, encoder=folder, encoder_pooling="mean", name="own")
    (folder / "model.onnx").write_bytes(b"not a model")
    with pytest.raises(cmf.CmfError, match="has changed"):
        cmf.load_run("own").transform(encoder="a text")
    assert cmf.search("own", "violin").name[0] == "violin"
    assert "did without it" in caplog.text
    with pytest.raises(cmf.CmfError, match="does not run as a text encoder"):
        cmf.train(things, encoder=folder)


def test_nothing_is_fetched_unless_the_encoder_is_asked_for(things, monkeypatch):
    monkeypatch.setattr(files, "find", lambda *_: pytest.fail("looked for the encoder"))
    cmf.train(things)
    planned = chosen_models(Compare())
    assert "lsa" in planned
    assert "encoder" not in planned


def test_agreement_is_the_correlation_of_cosines():
    given, noise = np.random.default_rng(0).standard_normal((2, 40, 5))
    own, pairs = plain.unit(given + noise), np.triu_indices(40, 1)
    centred = plain.unit(plain.unit(given) - plain.unit(given).mean(axis=0))
    expected = np.corrcoef((centred @ centred.T)[pairs], np.maximum(own @ own.T, 0)[pairs])[0, 1]
    assert fit_with(given, own) == pytest.approx(expected)


def test_free_text_uses_the_encoder_for_words_that_the_corpus_lacks(things):
    found = cmf.train(things, encoder=True).search("a striped African animal", 3)
    assert "zebra" in found.name.tolist()
    with pytest.raises(cmf.CmfError, match="fits these words"):
        cmf.train(things).search("a striped African animal")


def test_beside_an_encoder_the_known_words_count_by_their_share_of_the_query(things):
    run = cmf.train(things, encoder=True, name="both")
    index = search.index_of(indexed(Workspace.default(), run))
    alone, half = (
        search.evidence_for(run, index, text, terms.read(index, text, "")) for text in ("horse", "striped horse")
    )
    np.testing.assert_allclose(half["words"], alone["words"] / 2)
    assert alone["words"].any()


def test_it_counts_little_in_latgalian_and_says_so(data):
    corpus = cmf.import_corpus(data / "dumps" / "ltgwiki-pages-articles.xml.bz2", name="ltg", max_entities=150)
    run = cmf.train(corpus, encoder=True)
    assert run.manifest["vector_weights"]["encoder"] < 1
    assert any("For another language" in note for note in run.manifest["notes"])


@pytest.mark.parametrize(
    ("pooling", "prompts", "expected"),
    [
        ({"pooling_mode": "cls"}, {"prompts": {"query": "query: ", "passage": "passage: "}}, ("cls", "query: ")),
        ({"pooling_mode_max_tokens": True}, {"prompts": {"query": "Find: ", "document": ""}}, ("max", "")),
        ({"pooling_mode": "mean"}, None, "whether a text needs a prefix"),
        (None, None, "how its tokens are pooled"),
    ],
)
def test_an_encoder_is_used_as_it_declares_or_the_user_is_asked(things, tmp_path, pooling, prompts, expected):
    found = files.find(DEFAULT_ENCODER, Progress())
    (folder := tmp_path / "mine" / "1_Pooling").mkdir(parents=True)
    shutil.copyfile(found.folder / files.TOKENIZER, folder.parent / files.TOKENIZER)
    shutil.copyfile(found.folder / found.network, folder.parent / "model.onnx")
    for path, config in {folder / "config.json": pooling, folder.parent / usage.PROMPTS: prompts}.items():
        if config:
            path.write_text(json.dumps(config))
    if isinstance(expected, str):
        with pytest.raises(cmf.CmfError, match=expected):
            cmf.train(things, encoder=folder.parent)
        return
    network = cmf.train(things, encoder=folder.parent).encoder.network
    tokens = network._run(f"{expected[1]}a violin")
    pooled = tokens[0] if expected[0] == "cls" else tokens.max(axis=0)
    np.testing.assert_allclose(network.encode(["a violin"]), plain.unit(pooled[None]), atol=1e-6)


def test_an_onnx_copy_declares_what_its_original_does(monkeypatch):
    monkeypatch.setattr(usage, "DEFAULT_ENCODER", "another")
    assert usage.usage_of(files.find(DEFAULT_ENCODER, Progress()), False, None, None) == usage.Usage("mean", "")


def test_an_encoding_does_not_depend_on_the_other_texts():
    network = Network(files.find(DEFAULT_ENCODER, Progress()), 128)
    np.testing.assert_allclose(network.encode(["violin"])[0], network.encode(list(KIND))[0], atol=1e-6)


def test_encoding_leaves_no_telemetry(things, tmp_path):
    (user := tmp_path / "user").mkdir()
    folder = files.find(DEFAULT_ENCODER, Progress()).folder
    environment = {name: value for name, value in os.environ.items() if "TELEMETRY" not in name and name != "CI"}
    environment |= {"HOME": str(user), "XDG_CACHE_HOME": str(user), "HF_HUB_CACHE": str(folder.parents[2])}
    arguments = [sys.executable, "-m", "cmf", "train", "--corpus", "things", "--model", "encoder"]
    subprocess.run(arguments, env=environment, check=True, capture_output=True)
    assert [path for path in user.rglob("*") if path.is_file()] == []
