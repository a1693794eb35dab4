"""Search, neighbours, explanations, the map and exports."""
