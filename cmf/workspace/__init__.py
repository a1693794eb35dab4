"""Named corpora, runs and benchmarks, and the jobs that make them."""
