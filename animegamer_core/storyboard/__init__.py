"""A story as an artist sees and delivers it: the board, and the exports."""
