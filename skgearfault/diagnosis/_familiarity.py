from sklearn.base import BaseEstimator


class Familiarity(BaseEstimator):
    def __init__(self, multilabel): self.multilabel=multilabel
    def fit(self,s,d,say): self.held_=s,d,say; self.threshold_=0; return self
    def score_samples(self,s,d): return s.max(1)
