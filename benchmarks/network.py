"""How well the default network predicts the attractiveness of the London faces, for four kinds of picture.

    uv run --extra networks python -m benchmarks.network

The goal is a held-out r of .70.
"""

import time
from pathlib import Path

import numpy as np
import pandas as pd

from facemodel.space.settings import NetworkSettings
from mien import analysis, facemodel, stimuli
from mien_io import in_parallel

AS_PHOTOGRAPHED = {"grey": False, "mask": "none", "remove_backdrop": False}
FRAMES = {
    "grey, in an oval": facemodel.Frame(),
    "colour, in an oval": facemodel.Frame(grey=False),
    "colour, with no mask": facemodel.Frame(**AS_PHOTOGRAPHED),
    "the same, in a frame as wide as the crop": facemodel.Frame(width=336, eye_distance=0.25, **AS_PHOTOGRAPHED),
}
MOST_SAME = 0.95  # as the presets exclude raters


def main() -> None:
    file = facemodel.public.fetch("london/london_faces_ratings.csv", facemodel.public.CREDITS["london"])
    ratings = pd.read_csv(file).filter(regex=r"^X\d+$")
    kept = ratings.apply(lambda row: row.value_counts(normalize=True).max(), axis=1) <= MOST_SAME
    means, network = ratings[kept].mean(), facemodel.Network(NetworkSettings(), Path.cwd())
    listed = facemodel.list_faces(facemodel.public.london())
    with network.running() as code:
        for name, frame in FRAMES.items():
            faces = facemodel.read_photographs(listed, frame)
            crops = list(map(network.crop, stimuli.StimulusViews(faces.template, stimuli.portraits(faces))["shown"]))
            start = time.process_time()
            codes = np.array(list(in_parallel(code, crops, "Running the network")))
            seconds = (time.process_time() - start) / len(codes)
            found = analysis.predict(codes, means[[f"X{face[:3]}" for face in faces.ids]].to_numpy())
            print(
                f"{name}: r = {found.r_held_out:.3f} ({found.ci_low:.2f} to {found.ci_high:.2f}), "
                f"{seconds:.2f} s of one core a picture"
            )


if __name__ == "__main__":
    main()
