from cmf.ui.kit import controls, scope
from cmf.ui.managing import uses

run = scope.run_page("Use")
views = {"Neighbours in bulk": uses.bulk}
if run.has_vectors:
    views |= {"New entities": uses.extend, "Regions": uses.regions}
views[controls.tabs(list(views))](run)
