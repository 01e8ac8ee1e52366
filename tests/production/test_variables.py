import pytest

from tests.rig.site import Site

SHOW = "from django.conf import settings as s; print(s.STA_ENVIRONMENT, s.STA_FILE_TYPES, s.STA_METRICS_TOKEN)"


@pytest.fixture
def bare(tmp_path):
    return Site(tmp_path, "")


def test_an_env_file_is_read_as_people_type_and_windows_saves_it(bare):
    lines = ["# Settings", " STA_ENVIRONMENT = Homologation  # for now", "export STA_FILE_TYPES=acos010; 4016", ""]
    lines.append('STA_METRICS_TOKEN="a #b$c"')
    (bare.folder / ".env").write_text("\r\n".join(lines), encoding="utf-8-sig")
    done = bare.run("shell", "-v0", "-c", SHOW)
    assert (done.stdout, done.stderr) == ("homologation ['ACOS010', '4016'] a #b$c\n", "")


@pytest.mark.parametrize(
    ("line", "why"),
    [
        ("SECRET_KEY hush", "Line 1"),
        ("STA_ENVIRONMENT=hush", "STA_ENVIRONMENT must be one of"),
        ("DATABASE_URL=me:hush@host/name", "DATABASE_URL"),
        ("EMAIL_URL=smtp://me:hush@host:port", "EMAIL_URL"),
        ("STA_ENCRYPTION_KEYS=hush", "Fernet keys"),
    ],
)
def test_a_bad_variable_is_a_sentence_that_keeps_its_value_secret(bare, line, why):
    del bare.env["DATABASE_URL"]
    (bare.folder / ".env").write_text(line)
    done = bare.run("files", check=False)
    assert (done.returncode, why in done.stderr, "hush" in done.stderr, done.stderr.count("\n")) == (1, True, False, 1)


@pytest.mark.parametrize(
    ("written", "value"),
    [("   # fill in later", ""), ("abc # don't share", "abc"), ("$abc#d", "$abc#d"), (""" 'a # b'  # "c" """, "a # b")],
)
def test_a_comment_is_no_part_of_a_value_and_a_dollar_is(bare, written, value):
    (bare.folder / ".env").write_text(f"STA_METRICS_TOKEN={written}")
    assert bare.run("shell", "-v0", "-c", SHOW).stdout == f"simulator [] {value}\n"
