"""Responses by condition, for any task that has factors: means, mixed models, d′ and psychometric functions."""
