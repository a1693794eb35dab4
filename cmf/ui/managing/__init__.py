"""The parts of the pages that import, train, extend and export."""
