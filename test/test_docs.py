"""The manual's commands run, its links lead somewhere, and its reference is up to date."""

import importlib
import re
import shlex
import subprocess
import sys

import pytest
from headless import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
WALK_THROUGHS = sorted(path.stem for path in ROOT.glob("scripts/examples/[a-z]*.py"))


def commands(page):
    blocks = re.findall(r"^```sh\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)
    lines = "".join(blocks).replace("\\\n", " ").splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("qgis_process run")]


@pytest.mark.skipif(sys.platform == "win32", reason="the launcher is a shell script")
@pytest.mark.parametrize("name", WALK_THROUGHS)
def test_walk_through(processing, tmp_path, name):
    importlib.import_module(f"examples.{name}").make(tmp_path)
    steps = commands(ROOT / "docs" / f"{name.replace('_', '-')}.md")
    assert steps
    for arguments in steps:
        done = subprocess.run(
            [ROOT / "scripts" / "qgis_process", *arguments], cwd=tmp_path, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        assert "no such parameter" not in done.stdout + done.stderr
        files = [value for each in arguments if re.fullmatch(r"[\w-]+\.[a-z]+", value := each.partition("=")[2])]
        assert all((tmp_path / file).stat().st_size for file in files)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert not [link for link in links if not (page.parent / link).exists()]
    assert page.name == "README.md" or f"docs/{page.name}" in PAGES[0].read_text(encoding="utf-8")


def test_algorithm_reference_is_up_to_date(processing):
    import reference

    assert reference.PAGE.read_text(encoding="utf-8") == reference.reference(), "run scripts/reference.py"
