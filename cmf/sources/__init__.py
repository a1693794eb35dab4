"""From users' files, and from downloads, to a draft of a corpus."""
