"""Training for the papers' own methods."""
