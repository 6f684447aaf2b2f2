"""GearFaultClassifier without each of its parts, and with the parts that it leaves out."""

import numpy as np
from sklearn.metrics import balanced_accuracy_score

from skgearfault import GearFaultClassifier, RLMDPermEntropyTransformer, SDAETransformer
from skgearfault.diagnosis._fusion import fit_view_weights
from skgearfault.diagnosis._view_model import ViewModel
from skgearfault.diagnosis._views import VIEWS, View


def rlmd_entropies(block):
    entropies = RLMDPermEntropyTransformer(4, order=4, scales=(1, 2, 4, 8))
    return entropies.fit_transform(block.signal)[:, None]


class CodedViewModel(ViewModel):
    """Learns from an SDAE's codes of the view."""

    def fit(self, X, *args):
        self.sdae_ = SDAETransformer(96, scaling="shared", max_epochs=15, random_state=0)
        return super().fit(self.sdae_.fit_transform(X), *args)

    def read(self, X):
        return super().read(self.sdae_.transform(X))


EXTRAS = {
    "RLMD entropies": View(rlmd_entropies, "none", 0.3, 10, sparse=True),
    "SDAE codes": View(VIEWS["medium"].compute, "hertz", 0.2, 10),
}


class Everything(GearFaultClassifier):
    """Trains every view once and keeps its held-out scores, so that any subset can be fused."""

    _views = VIEWS | EXTRAS

    def _make_model(self, view, seed):
        kind = CodedViewModel if view is EXTRAS["SDAE codes"] else ViewModel
        return kind(view.gamma, view.C, view.sparse, seed)

    def _weigh_views(self, scores, targets, weights):
        self.held_out_ = scores, targets, weights
        return super()._weigh_views(scores, targets, weights)


def ablate(fs, X, y, groups, X_test, y_test, seed):
    """Balanced accuracy in percent of each variant, on one fold."""
    model = Everything(fs, speed_channel=-1, random_state=seed).fit(X, y, groups=groups)
    features, names = model._features(X_test), list(model.models_)
    scores = np.array([model.models_[name].read(features[name])[0] for name in names])
    held_out, targets, weights = model.held_out_

    def fuse(chosen, learn=True):
        own = [names.index(name) for name in chosen]
        say = np.array([model._views[name].prior for name in chosen], float)
        say = fit_view_weights(held_out[own], targets, weights, say, False) if learn else say
        return model.classes_[np.tensordot(say, scores[own], 1).argmax(axis=1)]

    usual = [name for name in names if name in VIEWS]
    predictions = {
        f"without {v}": fuse([n for n in usual if n != v]) for v in VIEWS if v != "level"
    }
    predictions["without learned weights"] = fuse(usual, learn=False)
    plain = GearFaultClassifier(fs, speed_channel=-1, augment=False, random_state=seed)
    predictions["without noisy copies"] = plain.fit(X, y, groups=groups).predict(X_test)
    predictions |= {f"with {name}": fuse([*usual, name]) for name in EXTRAS}
    return {name: 100 * balanced_accuracy_score(y_test, p) for name, p in predictions.items()}
