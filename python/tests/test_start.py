"""What happens around the JVM's start, which takes a process for each case."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).parents[2]


def run(program, **environment):
    command = [sys.executable, "-c", program]
    return subprocess.run(
        command, env=os.environ | environment, capture_output=True, text=True, timeout=120
    )


def test_a_missing_jdk_is_reported_on_first_use(tmp_path):
    program = "import jarosite; print('imported'); jarosite.array([1]) + 1"
    result = run(program, JAVA_HOME="", PATH=str(tmp_path))
    assert result.stdout == "imported\n"
    assert "RuntimeError: Jarosite needs a JDK" in result.stderr


def test_options_reach_the_jvm_once():
    result = run(
        "import jarosite\n"
        "jarosite.start('-Dcolour=ochre')\n"
        "print(jarosite.java.autoclass('java.lang.System').getProperty('colour'))\n"
        "jarosite.start()"
    )
    assert result.stdout == "ochre\n"
    assert "already running" in result.stderr


def test_a_wrong_option_is_named():
    assert "options ['-Xnonsense']" in run("import jarosite; jarosite.start('-Xnonsense')").stderr


def test_missing_jars_come_with_the_command_that_adds_them(tmp_path):
    result = run("from jarosite.java import Utils", JAROSITE_EXTRAS=str(tmp_path))
    assert "`python -m jarosite add spark`" in result.stderr


@pytest.mark.skipif(os.name == "nt", reason="Windows has neither fork nor signals")
def test_a_fork_and_an_interrupt_are_pythons_to_handle():
    result = run(
        "import jarosite, os, signal\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "x = jarosite.array([1]) + 1\n"
        "if os.fork() == 0: x + 1\n"
        "os.wait()\n"
        "signal.raise_signal(signal.SIGINT)"
    )
    assert "does not survive fork" in result.stderr
    assert "KeyboardInterrupt" in result.stderr


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_manuals_examples_print_what_it_says(page, tmp_path):
    text = (REPOSITORY / page).read_text(encoding="utf-8")
    examples = re.findall(r"```python\n([^`]*)```\n```text\n([^`]*)```", text)
    program, printed = ("".join(parts) for parts in zip(*examples, strict=True))
    result = run(program, JAROSITE_EXTRAS=str(tmp_path))
    assert (result.stdout, result.stderr) == (printed, "")
