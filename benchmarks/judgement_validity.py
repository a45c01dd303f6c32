"""How often the tests of triplets, pairs, identity sorts and reverse correlation err, in untidy simulated studies.

uv run python -m benchmarks.judgement_validity [similarity] [identities] [classification]
"""

import sys

from tests.untidy_judgements import classification_tests, identity_tests, rates, triplet_tests

from .measuring import heading, row

STUDIES = 1000
DESIGNS = {
    "similarity": (
        triplet_tests,
        "Task, participants, faces",
        [("odd one out", 20, 50), ("most like the target", 8, 16), ("likeness", 20, 30)],
    ),
    "identities": (identity_tests, "Participants, people, pictures each", [(12, 4, 5)]),
    "classification": (classification_tests, "Participants, random faces", [(40, 200), (20, 100), (8, 40)]),
}

if __name__ == "__main__":
    for name in sys.argv[1:] or DESIGNS:
        tests, label, designs = DESIGNS[name]
        for number, design in enumerate(designs):
            found = rates(tests, *design, studies=STUDIES)
            if not number:
                heading(label, *found.index)
            row(", ".join(map(str, design)), *(f"{share:.1%}" for share in found))
