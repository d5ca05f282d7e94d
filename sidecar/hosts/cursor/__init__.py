"""Cursor. It gets the MCP server and the skill, and no hooks."""
