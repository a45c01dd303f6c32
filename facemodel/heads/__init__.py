"""Registered 3D heads as a face set. In millimetres, x runs to the picture's right, y up and z towards the viewer."""
