"""From footage to a dataset: cuts, clips, motion levels and labels."""
