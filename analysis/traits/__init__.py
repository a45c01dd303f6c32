"""Rated traits: how well raters agree, how the traits go together, and whether kinds of rater differ."""
