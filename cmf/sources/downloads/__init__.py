"""Fetching published corpora and ratings."""
