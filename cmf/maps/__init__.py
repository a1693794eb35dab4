"""A run's map: its layout, its regions and their names."""
