"""The large jars that the wheel leaves out. A POM in ``extras`` lists each set."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

# In the order of the class path: Spark needs newer versions of what both depend on.
NAMES = ("spark", "keras")


def folder(name: str) -> Path:
    """Returns where a set's jars are kept."""
    root = os.environ.get("JAROSITE_EXTRAS") or os.path.expanduser("~/.cache/jarosite/extras")
    return Path(root, name).absolute()


def jars() -> list[Path]:
    """Returns the jars of every set that has been added."""
    return [jar for name in NAMES for jar in sorted(folder(name).glob("*.jar"))]


def add(name: str, maven: str) -> None:
    """Fetches a set with Maven, which knows the user's mirrors. A failure changes nothing."""
    target = folder(name)
    target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent) as work:
        shutil.copy(Path(__file__).with_name("extras") / f"{name}.xml", Path(work, "pom.xml"))
        goal = ["dependency:copy-dependencies", "-DincludeScope=runtime", "-DoutputDirectory=jars"]
        subprocess.run([maven, "--quiet", "--batch-mode", *goal], cwd=work, check=True)
        shutil.rmtree(target, ignore_errors=True)
        Path(work, "jars").rename(target)


def missing(name: str, needed_by: str) -> ImportError:
    """Returns the error for a use of a set that has not been added."""
    return ImportError(
        f"{needed_by} needs more jars: run `python -m jarosite add {name}` and start Python again"
    )
