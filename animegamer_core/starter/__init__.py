"""The starter world's drawing code. It makes training data and judges clips; it never plays."""
