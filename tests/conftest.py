import os
import platform
import shutil
import subprocess
import sys
from contextlib import suppress
from importlib.util import find_spec

import pytest
from hypothesis import settings

import facemodel
import mien
from tests import wine
from tests.cartoons import draw_faces
from tests.presets import faces_for_presets
from tests.studies import edit
from tests.visitor import CHROMIUM_FLAGS, Visitor

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail a test that would be skipped")
    parser.addoption("--firefox", action="store_true", help="drive Firefox in place of Chromium")


@pytest.hookimpl(tryfirst=True)  # before -m reads the marks
def pytest_collection_modifyitems(config, items):
    for item in items:
        if "displays" in item.fixturenames:
            item.add_marker("screen")
        if (linux := item.get_closest_marker("linux")) and (wine.PYTHON or sys.platform != "linux"):
            item.add_marker(pytest.mark.skip(reason=f"only for Linux: {linux.args[0]}"))
    if wine.PYTHON:  # the others would run on Linux, and show nothing of Windows
        config.hook.pytest_deselected(items=[item for item in items if not item.get_closest_marker("screen")])
        items[:] = [item for item in items if item.get_closest_marker("screen")]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("--no-skips"):
        report.outcome, report.longrepr = "failed", f"--no-skips: {report.longrepr[2]}"
    return report


@pytest.fixture(autouse=True)
def own_profile(tmp_path_factory, monkeypatch):
    """No test reads or changes the profile of the PC that it runs on."""
    profile = tmp_path_factory.mktemp("profile") / "station.toml"
    profile.write_text(f"number = 2\nhost = '{platform.node()}'\n")  # a set number, so that plans are seeded
    monkeypatch.setenv("MIEN_STATION", str(profile))


@pytest.fixture
def links(tmp_path_factory):
    """For a test that makes a symbolic link."""
    link = tmp_path_factory.mktemp("links") / "link"
    with suppress(OSError):
        link.symlink_to(link.parent)
    if not link.is_symlink():
        pytest.skip("needs symbolic links, which Wine lacks and Windows allows only in Developer Mode")


@pytest.fixture(scope="session")
def london():
    if not (facemodel.public.store() / "london" / "neutral_front").is_dir():
        pytest.skip("needs the London set: run `mien init study --faces london` once, or set MIEN_MIRROR")
    return facemodel.public.london()


@pytest.fixture(scope="session")
def london_faces(london, tmp_path_factory):
    """The London set's neutral faces, with their gender."""
    study = mien.Study.init(tmp_path_factory.mktemp("london") / "study", "london", "completion")
    lines = (table := study.path / "faces.csv").read_text(encoding="utf-8").splitlines()
    table.write_text("\n".join(line for line in lines if "probe" not in line), encoding="utf-8")
    return facemodel.list_faces(london, table)


@pytest.fixture(scope="session")
def cartoons(tmp_path_factory):
    """A folder of 44 drawn faces. Tests that change it take a copy."""
    return draw_faces(tmp_path_factory.mktemp("cartoons"), 44)


@pytest.fixture(scope="session")
def cartoon_set(cartoons):
    return facemodel.read_photographs(facemodel.list_faces(cartoons), facemodel.Frame(width=96, height=120))


@pytest.fixture(scope="session")
def made_study(tmp_path_factory):
    root = tmp_path_factory.mktemp("made") / "study"
    study = mien.Study.init(root, draw_faces(root / "faces", 16), seed=5)
    edit(study, {"pictures.width": 96, "pictures.height": 120, "analysis.shuffles": 200, "analysis.halves": 10})
    study.stimuli()
    return root


@pytest.fixture
def study(made_study, tmp_path):
    """A study of 16 drawn faces with the preset `all` and its stimuli, for this test alone."""
    return mien.Study(shutil.copytree(made_study, tmp_path / "study"))


@pytest.fixture(scope="session")
def displays():
    """Gives the name of a virtual screen of a given size."""
    if sys.platform != "linux":  # even a Mac that has Xvfb would open the window on its real screen
        pytest.skip("needs Linux, whose virtual screen can be driven and photographed")
    lacking = [tool for tool in ("Xvfb", "xdotool") if not shutil.which(tool)]
    if lacking or not find_spec("psychopy"):
        pytest.skip(f"needs {' and '.join(lacking) or 'PsychoPy (the extra `lab`)'} to drive a real window")
    servers, wine_size = {}, None

    def display(size):
        nonlocal wine_size
        if size not in servers:
            command = [
                "Xvfb",
                "-displayfd",
                "1",
                "-noreset",
                "-nolisten",
                "tcp",
                "-screen",
                "0",
                "{}x{}x24".format(*size),
            ]
            server = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
            servers[size] = server, f":{server.stdout.readline().strip()}"
        if wine.PYTHON and size != wine_size:
            wine.restart(servers[size][1])
            wine_size = size
        return servers[size][1]

    yield display
    if wine.PYTHON:
        wine.stop()
    for server, _ in servers.values():
        server.terminate()
        server.communicate()


@pytest.fixture
def sit(displays):
    """Starts `mien run` on a virtual screen, and gives a participant's hands and eyes."""
    from tests.sitter import Sitter

    sitters = []

    def start(study, participant="001", *flags, size=(1366, 768)):
        sitters.append(Sitter(study, participant, flags, os.environ | {"DISPLAY": displays(size)}))
        return sitters[-1]

    yield start
    for sitter in sitters:
        sitter.kill()


@pytest.fixture
def other(study, tmp_path):
    """Another PC's copy of the study, with nothing but what a lab PC needs."""
    return mien.Study(shutil.copytree(study.path, tmp_path / "other", ignore=shutil.ignore_patterns("faces")))


@pytest.fixture(scope="session")
def preset_faces(tmp_path_factory):
    return faces_for_presets(tmp_path_factory.mktemp("presets"))


@pytest.fixture(scope="module")  # while Playwright is open, no other event loop can run in this thread
def web_browser(pytestconfig):
    firefox = pytestconfig.getoption("--firefox")
    names = ("firefox-esr", "firefox") if firefox else ("chromium", "google-chrome", "chromium-browser")
    if not ((program := next(filter(None, map(shutil.which, names)), None)) and find_spec("playwright")):
        pytest.skip(f"needs Playwright, and {' or '.join(names)} on the PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        if firefox:  # the channel drives an ordinary Firefox, by WebDriver BiDi
            browser = playwright.firefox.launch(executable_path=program, channel="moz-firefox")
        else:
            browser = playwright.chromium.launch(executable_path=program, args=CHROMIUM_FLAGS)
        yield browser
        browser.close()


@pytest.fixture
def visit(web_browser):
    """Opens an address in a new profile of a real browser, and gives a participant's hands and eyes."""
    visitors = []

    def start(url, size=(1366, 768), touch=False, **options):
        size = {"width": size[0], "height": size[1]}
        context = web_browser.new_context(viewport=size, screen=size, has_touch=touch, is_mobile=touch, **options)
        visitors.append(Visitor(context, url, touch))
        return visitors[-1]

    yield start
    for visitor in visitors:
        visitor.context.close()
    assert not [error for visitor in visitors for error in visitor.errors]
