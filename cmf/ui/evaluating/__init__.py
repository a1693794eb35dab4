"""The parts of the pages that score runs on ratings, labels and held-out links."""
