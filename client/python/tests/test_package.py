"""The package as users get it, and the manual's examples."""

import doctest
import os
import re
import shutil
import subprocess
import sys

import pytest
from conftest import PACKAGE

ROOT = PACKAGE.parent.parent


def test_a_wheel_works_outside_the_source(tmp_path):
    source, target = tmp_path / "source", tmp_path / "installed"
    built = shutil.ignore_patterns(".*", "build", "*.egg-info", "*.binpb", "__pycache__")
    for folder in ("proto", "client/python"):
        shutil.copytree(ROOT / folder, source / folder, ignore=built)
    pip = [
        sys.executable,
        "-m",
        "pip",
        "install",
        "--no-index",
        "--no-deps",
        "--no-build-isolation",
    ]
    subprocess.run([*pip, "--target", target, source / "client/python"], check=True)
    assert (target / "warpkin/py.typed").exists()
    code = """if True:
        import sys, warpkin
        with warpkin.local() as client:
            client.collection("a").write([[1, 2], [2, 1]], labels=["up", "down"])
            print(warpkin.__file__, *client.collection("a").classify([[9, 0]]).labels)
        assert not {"matplotlib", "pandas", "sklearn"} & set(sys.modules)
    """
    environment = os.environ | {"PYTHONPATH": str(target)}
    said = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, env=environment)
    assert said.decode().split() == [str(target / "warpkin/__init__.py"), "down"]


@pytest.mark.parametrize("page", ["python.md", "python-input.md", "estimators.md"])
def test_the_manuals_examples_print_what_it_says(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    manual = ROOT / "docs" / page
    examples = re.sub("^```.*", "", manual.read_text(), flags=re.MULTILINE)
    test = doctest.DocTestParser().get_doctest(examples, {}, manual.name, str(manual), 0)
    failed, attempted = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(test)
    assert attempted > 0
    assert failed == 0
