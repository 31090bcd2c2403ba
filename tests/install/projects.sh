#!/usr/bin/env bash
# Builds copies of the examples against $WORK/kiln, as projects of their own.
source "$(dirname "$0")/../support/checks.sh"
rm -rf "$WORK/examples"
cp -r "$KILN_SOURCE/examples" "$WORK/examples"
cd "$WORK/examples"

for project in histogram c_plugin c_host cpp_host; do
  run 0 cmake -S $project -B $project/build -DCMAKE_PREFIX_PATH="$WORK/kiln" -DCMAKE_COMPILE_WARNING_AS_ERROR=ON \
    -DCMAKE_{C,CXX}_FLAGS="-Wall -Wextra -Wpedantic" --no-warn-unused-cli
  run 0 cmake --build $project/build
done
(($(cat histogram/*.* | wc -l) < 80)) || fail "the histogram plugin has grown to 80 lines"

PKG_CONFIG_PATH=$(dirname "$(find "$WORK/kiln" -name kiln.pc)")
export PKG_CONFIG_PATH
# pkg-config escapes its output for a shell.
eval "flags=($(pkg-config --cflags --libs kiln))"
run 0 "$CC" -std=c99 c_host/host.c "${flags[@]}" -Wl,-rpath,"$PKG_CONFIG_PATH/.." -o c_host/build/by_pkg_config
