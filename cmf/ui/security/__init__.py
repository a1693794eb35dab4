"""Who may reach the app, and what they may do there."""
