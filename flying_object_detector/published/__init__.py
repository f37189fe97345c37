"""The two papers' own methods, as stages that can stand in for the default ones."""
