"""The networks. No files, no story."""
