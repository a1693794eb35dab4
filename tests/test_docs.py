"""The manual's examples run as they are written."""

import re
import shlex
import shutil

import nbclient
import nbformat
import pandas as pd
import pytest
from support import ROOT


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)


def test_the_readmes_examples(command, monkeypatch, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    lines = [line for block in blocks("README.md", "sh") for line in block.splitlines() if line.startswith("cmf ")]
    printed = [command(*shlex.split(line, comments=True)[1:]) for line in lines]
    assert any("wordsim353" in output for output in printed)
    assert (tmp_path / "vectors.bin").stat().st_size > 20_000 * 800
    names = {}
    for block in blocks("README.md", "python") + blocks("docs/commands.md", "python"):
        exec(block, names)
    assert names["run"].name == "mine"


def test_the_recipes(command, monkeypatch, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    lines = [line for block in blocks("docs/recipes.md", "sh") for line in block.splitlines()]
    printed = {line.split("#")[0].strip(): command(*shlex.split(line, comments=True)[1:]) for line in lines}
    related = pd.read_csv("related.csv").query("query == 'Emma'")
    assert set(related.name[:2]) == {"Pride and Prejudice", "Jane Eyre"}
    assert "Treasure Island" in printed["cmf neighbors more-books Kidnapped --count 3"]
    assert "tomatoes" in printed["cmf suggest shop customer --reverse --having pasta --count 3"]
    assert "Sourdough" in printed["cmf neighbors documents Focaccia --count 3"]
    assert "Danube" in printed["cmf relate places Vienna Budapest"]
    assert r"\bottomrule" in next(text for line, text in printed.items() if "latex" in line)


def test_the_notebook(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    book = nbclient.execute(nbformat.read(ROOT / "examples" / "corpus_to_table_3.ipynb", 4))
    assert "human_rank" in book.cells[-1].outputs[0].data["text/plain"]


@pytest.mark.parametrize("page", [ROOT / "README.md", *sorted(ROOT.glob("d*/*.md"))], ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for file, section in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)", page.read_text(encoding="utf-8")):
        target = page.parent / file if file else page
        assert target.exists()
        if section:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert section in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
