"""The `animegamer` command."""
