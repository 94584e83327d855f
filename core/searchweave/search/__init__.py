"""From a query to one ranked list: filters, fan-out, URL identity and merging."""
