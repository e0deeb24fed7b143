"""Tencent's released files: finding them, downloading them, and making a world of them."""
