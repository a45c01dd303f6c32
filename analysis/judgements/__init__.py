"""Judgements of several faces at once: triplets, ratings of pairs, and the choices of reverse correlation."""
