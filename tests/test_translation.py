import ast
import gettext
import re
import shutil
import tomllib
from pathlib import Path

import pytest
from django.core.management import call_command
from django.utils import translation

pytestmark = pytest.mark.once

ROOT = Path(__file__).parent.parent
CATALOGUE = Path("sta_connector/locale/pt_BR/LC_MESSAGES/django.po")
PLACEHOLDER = re.compile(r"\{[^{}]*\}|%(?:\(\w+\))?.|[{}]")


def entries(path):
    """Each entry's English forms with its Portuguese ones: the singular, and any plural."""
    found = {}
    for block in path.read_text("utf-8").split("\n\n")[1:]:
        fields = re.findall(r'^(msgid|msgstr)\S* ((?:".*"\n?)+)', block, re.MULTILINE)
        english, portuguese = (
            tuple(ast.literal_eval(f"({text})") for name, text in fields if name == side)
            for side in ("msgid", "msgstr")
        )
        found[english] = portuguese
    return found


def looked_up(translator, english):
    if len(english) == 1:
        return (translator.gettext(*english),)
    return tuple(translator.ngettext(*english, count) for count in (1, 2))


@pytest.fixture(scope="module")
def catalogue():
    return entries(ROOT / CATALOGUE)


@pytest.mark.skipif(not shutil.which("xgettext"), reason="needs GNU gettext")
def test_the_catalogue_has_exactly_the_strings_of_the_source(catalogue, tmp_path, monkeypatch):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
    for package in project["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]:
        shutil.copytree(ROOT / package, tmp_path / package, ignore=shutil.ignore_patterns("__pycache__"))
    monkeypatch.chdir(tmp_path)

    call_command("makemessages", verbosity=0)

    assert entries(tmp_path / CATALOGUE).keys() == catalogue.keys(), "Run `make messages`, and translate what it adds."


def test_every_string_is_translated_with_the_same_placeholders(catalogue):
    def placeholders(forms):
        return [sorted(PLACEHOLDER.findall(form)) for form in forms]

    assert [english for english, ours in catalogue.items() if not all(ours)] == []
    assert [english for english, ours in catalogue.items() if placeholders(english) != placeholders(ours)] == []


def test_the_compiled_catalogue_matches(catalogue):
    with (ROOT / CATALOGUE).with_suffix(".mo").open("rb") as file:
        compiled = gettext.GNUTranslations(file)

    assert {english: looked_up(compiled, english) for english in catalogue} == catalogue
    assert len(compiled._catalog) == 1 + sum(map(len, catalogue))  # and the header


def test_our_wording_wins_over_djangos_and_the_libraries(catalogue):
    with translation.override("pt-br"):
        assert {english: looked_up(translation, english) for english in catalogue} == catalogue


def test_a_count_of_zero_is_plural():
    with translation.override("pt-br"):
        assert translation.ngettext("%(number)s row", "%(number)s rows", 0) == "%(number)s registros"
