"""From a corpus to the matrices that models factorize: walks, counts, PPMI and tf-idf."""
