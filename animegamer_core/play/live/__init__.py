"""Live play: a scene that goes on under a player's keys, and is saved as turns."""
