import shutil

import pytest

import mien
from tests.cartoons import draw_faces
from tests.studies import edit

LOOK = {"type": "trials", "timeline": [{"show": "picture"}], "faces": 4, "question": "Have you seen this face?"}
LOOK |= {"response": {"options": {"f": "seen", "j": "unseen"}}}
DESIGN = {
    "groups": {"first": ["look", "about"], "second": ["look", "about"]},
    "tasks": {
        "look": LOOK | {"factors": {"mood": ["calm", "tense"]}, "between": ["mood"]},
        "about": {"type": "questions", "ask": {"hand": {"text": "Which hand?", "options": ["Left", "Right"]}}},
    },
    "display": {"blank": 0},
    "pictures": {"width": 96, "height": 120, "remove_backdrop": False},
    "online": {"participants": 8, "completion_code": "C0DE"},
    "simulation": None,
    "analysis": None,
    "exclusions": {"most_fast": 1, "most_same": 1},
}


@pytest.fixture(scope="session")
def small_study(tmp_path_factory):
    root = tmp_path_factory.mktemp("small") / "study"
    study = mien.Study.init(root, draw_faces(root / "faces", 12), "traits", seed=5)
    edit(study, DESIGN)
    study.stimuli()
    return root


@pytest.fixture
def study(small_study, tmp_path):
    """Two groups, each with two conditions between participants, four trials and a question. It has eight places."""
    return mien.Study(shutil.copytree(small_study, tmp_path / "study"))
