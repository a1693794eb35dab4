"""Graph files, networkx graphs and sparse matrices become tables here."""
