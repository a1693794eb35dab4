"""The stored corpus: entities, relations, names and tokens. It reads no user's file."""
