"""LoRA files, ours and other people's, and the characters that they make."""
