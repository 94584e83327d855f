"""Working with the text of a page: walls, excerpts and cursors."""
