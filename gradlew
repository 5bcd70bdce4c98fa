#!/bin/sh
# Runs the pinned Gradle: conda-forge's build where micromamba exists, else the standard download.
# Gradle's `wrapper` task overwrites this script, so restore it after an upgrade.
set -eu

root=$(cd "$(dirname "$0")" && pwd)
wrapper=$root/gradle/wrapper/gradle-wrapper
version=$(sed -n 's/^distributionUrl=.*gradle-\(.*\)-bin\.zip.*/\1/p' "$wrapper.properties")
conda=${GRADLE_USER_HOME:-$HOME/.gradle}/conda/$version

if [ ! -x "$conda/bin/gradle" ] && command -v micromamba >/dev/null; then
  # Without --no-deps the package brings a JDK of its own.
  micromamba create -qy --no-deps -p "$conda" -c conda-forge "gradle=$version" >&2 || true
fi
if [ -x "$conda/bin/gradle" ]; then
  exec "$conda/bin/gradle" "$@"
fi
exec "${JAVA_HOME:+$JAVA_HOME/bin/}java" -jar "$wrapper.jar" "$@"
