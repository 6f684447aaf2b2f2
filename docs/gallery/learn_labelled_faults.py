"""Learn labelled faults, and know an unknown one.

The classifier is trained at four speeds and tested at a fifth, on a simulated gearbox. One state is
left out of training. Its windows should fall below the threshold of familiarity, so that they get
no verdict rather than a wrong one. The price is that some windows of trained states fall below too.
"""

import matplotlib.pyplot as plt
import numpy as np

from skgearfault import GearFaultClassifier
from skgearfault.datasets import DEMO_CLASSES, make_gearbox_windows

classes = {name: DEMO_CLASSES[name] for name in DEMO_CLASSES if name != "worn teeth"}
options = {"n_channels": 2, "with_speed": True, "random_state": 0}
data = make_gearbox_windows(classes=classes, speeds_hz=[21, 23, 25, 27, 29], **options)
new, unknown = (data.conditions["speed"] == 25).to_numpy(), data.y == "bearing outer race"
train, test = ~new & ~unknown, new & ~unknown
model = GearFaultClassifier(data.fs, speed_channel=-1, random_state=0)
model.fit(data.X[train], data.y[train], groups=data.groups[train])
print(f"Trained states at the held-out speed: {model.score(data.X[test], data.y[test]):.0%} right")

states = np.where(unknown, "outer race (untrained)", data.y)[new]
_, ax = plt.subplots(figsize=(7, 2.8), layout="constrained")
ax.scatter(model.score_samples(data.X[new]), states, s=14, alpha=0.7)
ax.axvline(model.threshold_, color="C3", linestyle="--", linewidth=1)
ax.set_xlabel("Familiarity of each window; left of the line, no verdict")
ax.set_title("At a speed not trained on (simulated)", loc="left", size="medium")
plt.show()
