"""Our searchers against RandomizedSearchCV: the same estimator, 100 candidates, five folds.

    python benchmarks/search_speed.py [--rows 900] [--repeats 2] [--only PNN] [--seed 0]

The features are simulated, 60 to a row. Everything runs on one thread, refit included.
The time is the processor's, and the least of the repeats.
"""

import argparse
import time
from functools import partial

from scipy.stats import loguniform
from sklearn.datasets import make_classification
from sklearn.model_selection import RandomizedSearchCV
from sklearn.preprocessing import scale
from threadpoolctl import threadpool_limits

from skgearfault import KELMClassifier, PNNClassifier, SAPSOSearchCV, SSASearchCV

from common import seconds, table

SEARCHERS = {
    "`RandomizedSearchCV`": RandomizedSearchCV,
    "`SAPSOSearchCV`": SAPSOSearchCV,
    "`SSASearchCV`": SSASearchCV,
    "SAPSO, racing": partial(SAPSOSearchCV, racing=True),
}
MODELS = {
    "PNN": (PNNClassifier(), {"sigma": loguniform(1e-2, 10)}),
    "KELM": (KELMClassifier(), {"C": loguniform(1e-2, 1e4), "gamma": loguniform(1e-4, 1)}),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[900])
    parser.add_argument("--repeats", type=int, default=2)
    parser.add_argument("--only", choices=MODELS, nargs="+", default=list(MODELS))
    parser.add_argument("--scoring")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    rows = []
    for n_rows in args.rows:
        X, y = make_classification(
            n_rows, 60, n_informative=20, n_classes=6, random_state=args.seed
        )
        X = scale(X)
        for name in args.only:
            model, space = MODELS[name]
            SSASearchCV(model, space, n_iter=2).fit(X, y)  # loads and compiles what it needs
            times = {searcher: [] for searcher in SEARCHERS.values()}
            for searcher in list(times) * args.repeats:
                search = searcher(
                    model, space, n_iter=100, scoring=args.scoring, random_state=args.seed
                )
                with threadpool_limits(1):
                    start = time.process_time()
                    search.fit(X, y)
                    times[searcher].append(time.process_time() - start)
            theirs, *ours = map(min, times.values())
            gains = [f"{seconds(own)}, {theirs / own:.1f}x" for own in ours]
            rows.append([name, n_rows, seconds(theirs), *gains])
    print(table(["Estimator", "Rows", *SEARCHERS], rows))


if __name__ == "__main__":
    main()
