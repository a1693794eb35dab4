"""Manifests, atomic folders, blocked arrays, and the pools that map work over blocks."""
