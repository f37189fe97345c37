"""Networks and their training. The only part of the package that imports torch."""
