"""Photographs with landmarks as a face set."""
