"""RDF files become tables here."""
