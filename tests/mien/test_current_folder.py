"""A command that names no study takes the one in the current folder."""

import re
import shlex
import shutil

import pytest
import typer
from typer.testing import CliRunner

import mien
from mien.cli import app
from tests.studies import add_session, command


def typed(*words):
    done = CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.output


def participants(study):
    return sorted(session["participant"] for session in study.status().sessions)


def test_outside_a_study_every_command_says_what_to_do(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rest = {"merge": ["other"], "import": ["--as", "rating", "file"], "withdraw": ["001"], "export": ["shared"]}
    rest |= {"score": ["trust", "new"], "transform": ["trust", "new"], "jatos": ["study.jzip"]}
    commands = typer.main.get_command(app).commands
    names = [name for name, one in commands.items() if "study" in [parameter.name for parameter in one.params]]
    assert {*rest, "run", "shortcut"} < set(names)
    for name in names:
        with pytest.raises(mien.MienError, match=r"The current folder, .* is not a study\. Go into"):
            typed(name, *rest.get(name, []))


def test_commands_with_further_arguments_take_the_current_folder(study, tmp_path, monkeypatch):
    other = mien.Study(shutil.copytree(study.path, tmp_path / "other"))
    add_session(study, "001", 0)
    add_session(other, "002", 0, station=3)
    monkeypatch.chdir(study.path)
    typed("merge", other.path)
    assert (participants(mien.Study()), participants(other)) == (["001", "002"], ["002"])
    typed("withdraw", "001", "--yes")
    assert participants(study) == ["002"]
    (tmp_path / "trust.csv").write_text("participant,face,rating\nA,001,1\nA,002,7\n", encoding="utf-8")
    assert "Wrote 2 responses" in typed("import", "--as", "rating", "../trust.csv", "--name", "trust", "--scale", 1, 7)
    typed("export", "../shared")
    assert (tmp_path / "shared" / "study.toml").is_file()

    words = shlex.split(re.findall("Next: (.*)", typed("merge", other.path))[0])
    assert "002" in command(*words[words.index("status") :]).stdout


def test_a_command_that_names_its_study_means_the_same_inside_another(study, tmp_path, monkeypatch):
    first, second = (mien.Study(shutil.copytree(study.path, tmp_path / name)) for name in ("first", "second"))
    add_session(study, "001", 0)
    add_session(second, "002", 0, station=3)
    monkeypatch.chdir(study.path)
    assert "The study in the current folder is unchanged" in typed("merge", first.path, second.path)
    assert [participants(one) for one in (study, first, second)] == [["001"], ["002"], ["002"]]
    assert "unchanged" not in typed("merge", first.path, ".")
    assert [participants(one) for one in (study, first)] == [["001"], ["001", "002"]]
    typed("withdraw", first.path, "001", "--yes")
    assert [participants(one) for one in (study, first)] == [["001"], ["002"]]
