"""From an HTML page to the Markdown of its content. `page.py` has the steps in order."""
