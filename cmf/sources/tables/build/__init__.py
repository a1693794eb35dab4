"""Tables whose columns have roles become the draft of a corpus here."""
