"""Find the states behind some sensors' readings, with no labels, and draw them.

    python examples/sensor_states.py READINGS.csv N_STATES COLUMN... [picture.png]

The rows must be in order of time. Beside the HMM it draws clusters, which ignore that order.
Needs Matplotlib.
"""

import sys

import numpy as np
from matplotlib.figure import Figure
from sklearn.mixture import GaussianMixture

from structlearn import HMM
from structlearn.files import read_table


def main(path, n_states, *columns):
    picture = columns[-1] if columns[-1].endswith(".png") else None
    columns = [column for column in columns if column != picture]
    table = read_table(path, numbers=columns)
    readings = np.column_stack([table[column] for column in columns])

    hmm = HMM(int(n_states)).fit([readings])
    found = {
        "clusters": GaussianMixture(int(n_states), random_state=0).fit_predict(readings),
        "HMM": np.array(hmm.predict([readings])[0]),
    }
    for name, states in found.items():
        print(f"{name}: {np.count_nonzero(np.diff(states))} changes of state")
    for state, means in enumerate(hmm.means_):
        shown = ", ".join(map("{} {:.4g}".format, columns, means))
        print(f"state {state}: {shown}; stays with chance {hmm.transmat_[state, state]:.3f}")

    if picture:
        figure = Figure(figsize=(9, 4), layout="constrained")
        for axes, (name, states) in zip(
            figure.subplots(2, sharex=True), found.items(), strict=True
        ):
            axes.scatter(range(len(states)), readings[:, 0], 4, states, cmap="tab10", vmax=10)
            axes.set(title=name, ylabel=columns[0])
        figure.savefig(picture)


if __name__ == "__main__":
    main(*sys.argv[1:])
