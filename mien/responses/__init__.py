"""A study's responses as a table of participants and a table of trials, and who is left out of the analysis."""

from .gathering import gather, is_excluded, require_known_exclusions
from .participants import Participant
from .tables import Responses, description, write_tidy

__all__ = ["Participant", "Responses", "description", "gather", "is_excluded", "require_known_exclusions", "write_tidy"]
