"""A suggestion is a missing cell of any relation: a recommendation, a missing link or a missing label."""
