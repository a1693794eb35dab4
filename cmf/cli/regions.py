"""The command that lists regions."""

from cmf.cli.options import AsFormat
from cmf.cli.place import workspace
from cmf.cli.terminal import Format, show
from cmf.maps.regions import regions as regions_of


def regions(run: str, form: AsFormat = Format.table) -> None:
    """List every entity's region and district. Without --format csv, count the entities of each."""
    table = regions_of(workspace().run(run))
    if form is Format.table:
        table = table[table.region != ""].groupby(["region", "district"]).size().reset_index(name="entities")
    show(table, form)
