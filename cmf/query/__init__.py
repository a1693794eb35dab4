"""What can be asked of a run: names, neighbours, reasons, pairs and free text. Each is a function of the run."""
