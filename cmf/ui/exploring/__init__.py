"""The parts of the pages that search, relate and map."""
