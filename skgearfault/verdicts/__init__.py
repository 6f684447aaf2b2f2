"""From a model's checks of one recording to a verdict, and from verdicts over time to a trend."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
