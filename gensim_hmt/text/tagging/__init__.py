"""Learning where spans lie in text, for finding new terms and for annotating."""
