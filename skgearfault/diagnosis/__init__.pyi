from ._classifier import GearFaultClassifier

__all__ = ['GearFaultClassifier']
