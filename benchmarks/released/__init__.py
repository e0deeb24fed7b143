"""The released size, with random weights. See docs/performance.md."""
