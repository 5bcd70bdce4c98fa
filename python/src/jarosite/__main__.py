"""``python -m jarosite add keras`` fetches jars that the wheel leaves out."""

import argparse
import shutil
import subprocess
import sys

from . import _extras


def main() -> None:
    parser = argparse.ArgumentParser("python -m jarosite", description="Fetches optional jars.")
    parser.add_argument("command", choices=["add"])
    parser.add_argument("names", nargs="+", choices=_extras.NAMES)
    names = parser.parse_args().names
    maven = shutil.which("mvn")
    if maven is None:
        sys.exit("Fetching jars needs Apache Maven: install it, and put mvn on the PATH.")
    for name in names:
        try:
            _extras.add(name, maven)
        except (subprocess.CalledProcessError, OSError) as error:
            sys.exit(f"Could not add {name}: {error}")
        print(f"Added {name} in {_extras.folder(name)}")


if __name__ == "__main__":
    main()
