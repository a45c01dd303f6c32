"""Altered and made-up faces, each a plain function. Photographs and heads go through the same ones."""
