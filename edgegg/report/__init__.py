"""What there is to say about a model: as figures, as a few lines of text and as a page."""
