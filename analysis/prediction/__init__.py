"""How well a coding predicts the scores of faces that it was not fitted on."""
