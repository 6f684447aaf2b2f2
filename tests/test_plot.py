import numpy as np
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal

from skgearfault import (
    PNNClassifier,
    RLMDPermEntropyTransformer,
    SDAETransformer,
    SSASearchCV,
    plot,
)
from skgearfault.kinematics import GearTrain
from skgearfault.signal import rlmd


def axes():
    return Figure().add_subplot()


def test_fitted_objects_are_drawn_as_they_are(x, X, y):
    search = SSASearchCV(PNNClassifier(), {"sigma": [0.1, 1, 3]}).fit(X, y)
    assert_array_equal(
        plot.plot_convergence(search, ax=axes()).lines[0].get_ydata(), search.convergence_
    )
    sdae = SDAETransformer(2, max_epochs=3).fit(X)
    assert_array_equal(
        plot.plot_sdae_loss(sdae, ax=axes()).lines[1].get_ydata(), sdae.loss_curves_["fine-tuning"]
    )
    entropies = RLMDPermEntropyTransformer(order=3).fit([x])
    bars = plot.plot_pf_correlations(entropies, ax=axes()).patches
    assert_array_equal([bar.get_height() for bar in bars], entropies.correlations_)
    drawn = plot.plot_decomposition(rlmd(x, 2), fs=100, ax=axes())
    assert [label.get_text() for label in drawn.get_yticklabels()] == [
        "Signal",
        "PF1",
        "PF2",
        "Residual",
    ]
    assert_allclose(drawn.lines[0].get_ydata(), x - x.mean(), atol=1e-12)


def test_gear_lines_stand_at_their_frequencies():
    lines = GearTrain([(8, 42)]).frequencies(20)
    drawn = plot.plot_spectrum(np.arange(170), np.ones(170), lines=lines, ax=axes())
    assert sorted(line.get_xdata()[0] for line in drawn.lines[1:]) == sorted(lines[lines < 170])
    assert {text.get_text(): text.xy[0] for text in drawn.texts}["mesh 1"] == 160


def test_labels_are_shown_as_typed(X, y):
    labels = np.array([r"$\bad{$", "_low"])
    for drawn in (
        plot.plot_tsne(X, labels[y], ax=axes()),
        plot.plot_accuracy_by_snr([10, 0], dict.fromkeys(labels, (1, 0.5)), ax=axes()),
    ):
        drawn.figure.draw_without_rendering()
        assert [text.get_text() for text in drawn.get_legend().get_texts()] == labels.tolist()


def test_labels_hang_above_the_highest_peak_and_stay_text():
    lines = {"$DE_1_2$": 20, "input bearing outer race": 46}
    ax = plot.plot_spectrum(np.arange(100), 1 + 9 * (np.arange(100) == 47), lines=lines, ax=axes())
    ax.figure.draw_without_rendering()
    peak = ax.transData.transform((47, 10))[1]
    assert all(text.get_window_extent().y0 > peak for text in ax.texts)
