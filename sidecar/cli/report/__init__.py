"""The picture of a repository: one HTML page with no scripts and nothing to fetch."""
