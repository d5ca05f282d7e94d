"""From a document's text to its blocks and mentions. Nothing here knows a repository."""
