"""The average head as a solid: skull, jaw, neck and nose."""

import numpy as np

from .fields import curve, ellipsoid, folded, ramp, spot, union

CENTRE = np.array([0.0, -25, -75])  # all the skin but the nose's can be seen from here
NECK_END = -190

# Level slices through the head: height, half-width, z of the front, z of the back, and how square the front is.
SLICES = np.array([
    (-135, 30, 2, -110, 1.8),
    (-112, 41, 13, -115, 1.8),
    (-101, 47, 14, -120, 1.8),
    (-87, 53, 12.5, -125, 1.85),
    (-68, 60.5, 14, -128, 1.9),
    (-50, 65.5, 13.5, -138, 2.0),
    (-25, 70, 6.5, -156, 2.35),
    (0, 71.5, 5, -170, 2.5),
    (20, 73, 10.5, -175, 2.5),
    (40, 74, 10.5, -175, 2.45),
    (70, 74.5, 12, -174, 2.35),
    (120, 75, 10, -172, 2.2),
])  # fmt: skip
DOME = (32, 80)  # the height at which the skull starts to round over, and how much higher it ends
JAW = curve(
    (-180, -110, -88, -74, -58, -30, 0, 20), (-60, -50, -56, -78, -91, -104, -114, -117)
)  # its lower edge, by z

# What is added to the slices or cut from them: centre, reach, and height.
RELIEF = {
    "eye socket": ((29, 1), (32, 24), -4.5),
    "brow ridge": ((26, 19), (42, 17), 1.8),
    "cheekbone": ((54, -22, -18), (34, 30, 50), 2.6),
    "cheek": ((35, -34), (30, 34), 3.2),
    "beside the nose": ((19, -44), (14, 18), -1.8),
    "beside the mouth": ((28, -69), (13, 14), -1.0),
    "under the cheekbone": ((58, -55, -28), (34, 34, 44), -0.8),
    "temple": ((68, 22, -38), (25, 32, 32), -2.0),
    "chin": ((0, -103), (33, 20), 2.8),
    "ear hole": ((72, -17, -84), (20, 24, 20), -5.0),
}

# The ridge of the nose by height: its z, and the half-width of its rounded top.
RIDGE = curve((-40, -33, -14, 4, 12, 24), ((29, 8.5), (29.5, 8), (19.5, 6.6), (8.5, 6.2), (6, 7.5), (0, 10)))
# Centre, radii and fillet.
NOSE = {
    "tip": ((0, -35.8, 23.5), (9.5, 8.5, 10), 5),
    "wing": ((10.6, -39.8, 14), (6.8, 7, 11), 7),
    "columella": ((0, -42.5, 19), (3.8, 4.5, 10), 4),
}
NOSTRIL = ((8, -46.3, 20), (3.9, 3.6, 5.2))

_slice = curve(SLICES[:, 0], SLICES[:, 1:])


def skull(points: np.ndarray) -> np.ndarray:
    """The head and jaw, without neck or features."""
    points = folded(points)
    x, y, z = np.moveaxis(points, -1, 0)
    width, front, back, squareness = np.moveaxis(_slice(y), -1, 0)
    depth = z - CENTRE[2]
    power = 2.1 + (squareness - 2.1) * ramp(depth, -30, 30)
    level = (x / width) ** power + (depth / (np.where(depth > 0, front, back) - CENTRE[2])) ** power
    distance = 75 * (np.hypot(level ** (1 / power), np.maximum(y - DOME[0], 0) / DOME[1]) - 1)
    distance -= sum(height * spot(points, centre, reach) for centre, reach, height in RELIEF.values())
    return -union(-distance, 0.85 * (y - JAW(z)), 22)


def bare_head(points: np.ndarray) -> np.ndarray:
    x, y, z = np.moveaxis(points, -1, 0)
    neck = 51 * (np.hypot(x / 51, (z + 83 - 0.12 * (y + 90)) / 53) - 1) + np.maximum(y + 20, 0)
    return np.maximum(
        union(skull(points), neck, 10 + 22 * ramp(z, -70, -110) + 12 * ramp(np.abs(x), 45, 10)), NECK_END - y
    )


def nose(points: np.ndarray) -> np.ndarray:
    points = folded(points)
    x, y, z = np.moveaxis(points, -1, 0)
    top, radius = np.moveaxis(RIDGE(y), -1, 0)
    behind = top - radius - z
    # A rounded ridge whose flanks spread towards the cheeks.
    distance = np.hypot(x, np.minimum(behind, 0) - 0.01) - radius - 0.5 * np.logaddexp(0, behind / 2)
    distance = -union(-0.9 * distance, y + 40, 8)
    for centre, radii, fillet in NOSE.values():
        distance = union(distance, ellipsoid(points, centre, radii), fillet)
    return -union(-distance, ellipsoid(points, *NOSTRIL), 3)


def head(points: np.ndarray) -> np.ndarray:
    # The nose melts into the face along its flanks, but meets it in a crease round the wings.
    fillet = 3 + 17 * ramp(points[..., 1], -42, -18) + 5 * ramp(np.abs(points[..., 0]), 9, 2)
    return union(bare_head(points), nose(points) + 20 * ramp(points[..., 1], 10, 44), fillet)
