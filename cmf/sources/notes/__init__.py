"""Markdown notes become tables here."""
