"""What each choice of the two papers, and each stage of the default method, is worth."""
