"""Has Gradle build the engine and put the jars in the package."""

import os
import subprocess
import sysconfig
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class JarsHook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        repository = Path(self.root).parent
        gradle = repository / ("gradlew.bat" if os.name == "nt" else "gradlew")
        # An unpacked source archive has no repository around it, and holds the jars already.
        if not Path(self.root, "PKG-INFO").exists():
            subprocess.run([gradle, "--no-daemon", ":python:jars"], cwd=repository, check=True)
        # The jars hold the engine for this platform, and nothing for one version of Python.
        platform = sysconfig.get_platform().replace("-", "_").replace(".", "_")
        build_data.update(pure_python=False, tag=f"py3-none-{platform}")
