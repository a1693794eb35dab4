"""The corpus: how it is stored, how names are found in it, and one reader per source."""
