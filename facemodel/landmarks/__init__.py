"""Landmarks on photographs: their files, and placing and checking them."""
