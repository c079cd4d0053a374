"""Writes points, a start, and what scikit-learn's EM and gmr's regression make of them."""

import json
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2] / "benches/peers"))
from mixtures import Problem  # noqa: E402

problem = Problem(*map(int, sys.argv[1:]))
fitted = problem.fit()
peer = problem.regression(fitted)
given = [peer.condition(problem.inputs, query).to_mvn() for query in problem.queries]
results = {"weights": fitted.weights_, "means": fitted.means_, "covariances": fitted.covariances_}
results |= {"predictions": peer.predict(problem.inputs, problem.queries), "spreads": [it.covariance for it in given]}
print(json.dumps({"problem": problem.for_showhow(), **results}, default=lambda array: array.tolist()))
