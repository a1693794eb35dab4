"""Files of each format become grids of cells here, and grids become tables with headings."""
