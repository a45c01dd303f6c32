"""Landmarks as other programs write them, and the other schemes picked out of the 189 points."""

import facemodel


def rows(points, form="{} {}"):
    return "".join(form.format(x, y) + "\n" for x, y in points)


def each(suffix, text):
    def write(folder, faces, size):
        for name, points in faces.items():
            (folder / f"{name}{suffix}").write_text(text(points, size))
        return [folder / f"{name}{suffix}" for name in faces]

    return write


def shared(suffix, header, text):
    def write(folder, faces, size):
        top = header(len(next(iter(faces.values()))))
        (folder / f"all{suffix}").write_text(top + "".join(text(*face, size) for face in faces.items()))
        return [folder / f"all{suffix}"]

    return write


FORMATS = {
    "tem": each(".tem", lambda p, size: f"{len(p)}\n{rows(p)}0\n"),
    "pts": each(".pts", lambda p, size: f"version: 1\nn_points: {len(p)}\n{{\n{rows(p + 1)}}}\n"),
    "asf": each(".asf", lambda p, size: f"# points\n{len(p)}\n{rows(p / size, '0 4 {} {} 0 0 1')}"),
    "tps": shared(
        ".tps",
        lambda count: "",
        lambda name, p, size: f"LM={len(p)}\n{rows((x, size[1] - 1 - y) for x, y in p)}IMAGE={name}.png\n",
    ),
    # As a spreadsheet leaves them: the names have lost their zeros.
    "long": shared(
        ".csv",
        lambda count: "face,point,x,y\n",
        lambda name, p, size: "".join(f"{name.lstrip('0')},{n},{x},{y}\n" for n, (x, y) in enumerate(p)),
    ),
    "wide": shared(
        ".csv",
        lambda count: "file," + ",".join(f"x{n},y{n}" for n in range(count)) + "\n",
        lambda name, p, size: f"{name}.png," + ",".join(map(str, p.ravel())) + "\n",
    ),
}

JAW = [111, *range(125, 134), 114]
IBUG = [
    109,
    110,
    186,
    *JAW,
    188,
    113,
    112,
    71,
    72,
    73,
    75,
    76,
    77,
    78,
    80,
    81,
    82,
    51,
    52,
    53,
    54,
    64,
    179,
    55,
    182,
    69,
]
IBUG += [18, 19, 21, 22, 30, 28, 23, 24, 26, 27, 33, 31, *range(87, 94), *range(108, 103, -1)]
IBUG += [94, 95, 96, 97, 98, 102, 101, 100]
IMM = [110, *JAW, 113, 27, 26, 25, 24, 23, 31, 32, 33, 18, 19, 20, 21, 22, 30, 29, 28, 77, 78, 80, 81, 82]
IMM += [76, 75, 73, 72, 71, 87, 89, 90, 91, 93, 107, 106, 105, 51, 53, 61, 63, 64, 55, 69, 68, 66, 59, 57]
OWN = [18, 20, 22, 29, 23, 25, 27, 32, 87, 90, 93, 106, 71, 74, 76, 77, 79, 82, 63, 55, 68, 109, *JAW, 112]
OWN += [135, 138, 140, 143]
OWN_SCHEME = {"count": 38, "left_eye": ["0-3"], "right_eye": ["4-7"], "mouth": ["8-11"], "eyes": ["12-17"]}
OWN_SCHEME |= {"lower": ["23-31"]}


def rewrite(folder, kind, size, picked=slice(None)):
    """Put the picked points of a folder's .tem files in another format, in their place."""
    faces = {}
    for path in sorted(folder.glob("*.tem")):
        faces[path.stem] = facemodel.read_landmarks(path)[picked]
        path.unlink()
    return FORMATS[kind](folder, faces, size)
