"""VS Code. Its agent gets the MCP server and the skill, and no hooks."""
