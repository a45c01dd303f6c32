"""From pictures to responses: plans, tasks, the PsychoPy window, the journal and simulated observers."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
