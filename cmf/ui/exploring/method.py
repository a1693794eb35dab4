"""The method, shown on one entity."""

import streamlit as st

from cmf.corpus.stored import StoredCorpus
from cmf.query.example import link_walks, strongest_cells
from cmf.ui.kit import exhibits
from cmf.ui.kit.widgets import heading, panels

MOST_RELATIONS = 4


def walk_through(corpus: StoredCorpus, entity: int) -> None:
    name = corpus.names[entity]
    heading(name)
    if len(walks := link_walks(corpus, entity)):
        st.write("**Walk.** Random walks follow the links from here. Three of them:")
        st.text("\n".join(" → ".join(corpus.names[step] for step in walk) for walk in walks[:3]))
    st.write(
        "**Count.** What turns up with it more often than chance fills its cells. "
        "These are the strongest, by pointwise mutual information (PMI):"
    )
    cells = list(strongest_cells(corpus, entity).items())[:MOST_RELATIONS]
    for index, place in enumerate(panels(len(cells), MOST_RELATIONS)):
        relation, table = cells[index]
        with place:
            heading(relation, level=4)
            exhibits.table(table, f"Strongest {relation} of {name}", f"Corpus {corpus.name}", f"cells-{index}")
    st.write("**Factorize.** Entities with similar cells get similar vectors. Relatedness is their cosine.")
