"""Reading the query, and valuing the symbols of a repository for it."""
