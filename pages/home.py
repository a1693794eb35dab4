import pandas as pd
import streamlit as st

from cmf.corpus.kinds import ENTITY
from cmf.evaluation.scores import score
from cmf.explore.example import link_walks, strongest_cells
from cmf.ui import activity, components, exhibits, explorer, ratings
from cmf.ui.widgets import caption, change_button, choose_run, heading, page, workspace
from cmf.workspace import jobs
from cmf.workspace.built_in import BUILT_IN
from cmf.workspace.tasks import Train
from cmf.workspace.training import letters

st.title("How related are these two things, and why?")
st.write(
    "CMF Explorer learns vectors for a wiki's entities, categories and words in one space.  \n"
    "Search them, map them, check them against human ratings, and take them with you."
)
components.mount("matrices", "picture")

training = activity.watch(Train)
run, hit = None, None
if workspace().runs()[0]:
    run = choose_run()
    corpus, (benchmarks, covering) = run.corpus, ratings.available(run.corpus)
    with st.container(horizontal=True):
        st.metric("Entities", f"{corpus.size:,}", border=True, height="stretch")
        for row in score([run], [benchmarks[name] for name in covering[:3]]).itertuples():
            with st.container(border=True, gap=None, height="stretch"):
                caption(f"Agreement with people: {row.benchmark}{' †' if row.tuned else ''}")
                heading(f"{row.spearman:.2f}", f"Spearman, on {row.pairs:,} of {row.total:,} pairs", 2)
    hit = explorer.browse(run, 8)
    if any(benchmarks[name].tuned for name in covering[:3]):
        st.caption(ratings.TUNED)
else:
    if not any(job.is_live for job in training):
        if change_button("Train on the built-in corpus", type="primary", icon=":material/play_arrow:"):
            jobs.submit(workspace(), Train())
            st.rerun()
        st.caption(
            "It takes seconds, with no network. The built-in corpus is 33,000 nouns from WordNet, not Wikipedia."
        )
        st.page_link(page("corpora"), label="Or bring a wiki, or your own tables", icon=":material/arrow_forward:")

example = st.expander("See the method on one entity", key="example", on_change="rerun")
if example.open:
    with example:
        corpus = run.corpus if run else workspace().corpus(BUILT_IN)
        entity = hit.row if hit and hit.kind == ENTITY else int(corpus.popularity.argsort()[-min(corpus.size, 60)])
        heading(corpus.names[entity], "search above for another" if run else "")
        if len(walks := link_walks(corpus, entity)):
            st.write("**1. Walk.** Random walks follow the links from here. Three of them:")
            st.text("\n".join(" → ".join(corpus.names[step] for step in walk) for walk in walks[:3]))
        st.write("**2. Count.** What turns up with it more often than chance fills its cells. The strongest:")
        cells: dict[str, pd.DataFrame] = dict(list(strongest_cells(corpus, entity).items())[:4])
        for column, (relation, table) in zip(st.columns(len(cells)), cells.items(), strict=True):
            with column:
                heading(letters(corpus, (relation,)), relation)
                exhibits.table(
                    table,
                    f"Strongest {relation} of {corpus.names[entity]}",
                    f"Corpus {corpus.name}",
                    f"cells-{relation}",
                )
        st.write("**3. Factorize.** Entities with similar cells get similar vectors. Relatedness is their cosine.")
