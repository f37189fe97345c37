"""Spot drones, aircraft and birds a few pixels wide from one moving camera."""
