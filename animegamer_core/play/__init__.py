"""The steps of a turn, shared by the nodes and the command line."""
