# Builds a release's jars once, and tests those very libraries on each platform.
name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-java@v4
        with: { distribution: temurin, java-version: 17 }
      - uses: actions/setup-python@v5
        with: { python-version: "3.11" }
      - run: .ci/run
      - run: >-
          ./gradlew -Pplatforms=all "-Phomepage=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
          publishAllPublicationsToStagingRepository
      - uses: actions/upload-artifact@v4
        with: { name: maven-repository, path: build/repository }
      - run: >-
          for folder in java/core/build/resources/main/dev/jarosite/native/*/;
          do cp java/core/build/licences/THIRD-PARTY-LICENSES.txt "$folder"; done
      - uses: actions/upload-artifact@v4
        with: { name: libraries, path: java/core/build/resources/main/dev/jarosite/native }

  test:
    needs: build
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-24.04, platform: linux-x86_64, file: libjarosite.so }
          - { os: ubuntu-24.04-arm, platform: linux-arm64, file: libjarosite.so }
          - { os: macos-15-intel, platform: macosx-x86_64, file: libjarosite.dylib }
          - { os: macos-15, platform: macosx-arm64, file: libjarosite.dylib }
          - { os: windows-2025, platform: windows-x86_64, file: jarosite.dll }
    runs-on: ${{ matrix.os }}
    env:
      ORG_GRADLE_PROJECT_library: build/libraries/${{ matrix.platform }}/${{ matrix.file }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-java@v4
        with: { distribution: temurin, java-version: 17 }
      - uses: actions/setup-python@v5
        with: { python-version: "3.11" }
      - uses: actions/download-artifact@v4
        with: { name: libraries, path: build/libraries }
      - run: cargo test --workspace
      - run: ./gradlew --no-daemon :core:test :nd4j:test :horn:test :kotlin:test :python:pytest
      - run: pip wheel --no-deps --wheel-dir dist ./python
      - uses: actions/upload-artifact@v4
        with: { name: "wheel-${{ matrix.platform }}", path: dist }
