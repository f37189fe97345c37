"""Generated flights and targets, for the demo, the tests and training."""
