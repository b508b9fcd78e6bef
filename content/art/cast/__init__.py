"""People and animals, with their skeletons and clips."""
