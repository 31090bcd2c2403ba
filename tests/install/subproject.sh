#!/usr/bin/env bash
# Builds a host and a plugin in a project that takes Kiln from a git URL, and has none of the tools' dependencies.
source "$(dirname "$0")/../support/checks.sh"
rm -rf "$WORK/subproject"
mkdir -p "$WORK"/subproject/{origin,parent}
cd "$WORK/subproject"

cp -r "$KILN_SOURCE"/{CMakeLists.txt,core,sdk} origin
# The host calls `scan`, and the parent has a target named `reduce`. The other plugins would only add time.
mkdir origin/plugins
cp -r "$KILN_SOURCE"/plugins/{CMakeLists.txt,reduce,scan} origin/plugins
git -C origin init --quiet --initial-branch=main
git -C origin add .
git -C origin -c user.name=test -c user.email=test@example.com -c commit.gpgsign=false commit --quiet -m Kiln
cp "$KILN_SOURCE"/{tests/install/subproject/CMakeLists.txt,examples/cpp_host/host.cpp,examples/histogram/histogram*} parent

run 0 cmake -S parent -B build -DKILN_URL="file://$PWD/origin" --no-warn-unused-cli \
  -DCMAKE_DISABLE_FIND_PACKAGE_{Catch2,CLI11,Python,Python3}=ON
run 0 cmake --build build --parallel "$(nproc)"
run 0 build/cpp_host host build/histogram.so 'x % 2'
expect "cumulative 500000 1000000"

run 0 cmake --install build --prefix installed
[[ ! -e installed && ! -e build/compile_commands.json && ! -e build/CPackConfig.cmake ]] ||
  fail "Kiln added to what the parent generates or installs"
