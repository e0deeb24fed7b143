"""World folders, and Tencent's checkpoints turned into them."""
