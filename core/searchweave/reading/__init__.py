"""Reading many pages for one question: the results of a search, or the pages of a site."""
