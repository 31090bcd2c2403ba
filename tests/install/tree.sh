#!/usr/bin/env bash
# Unpacks the CPack archive into $WORK/kiln, and checks that the tree stands on its own there.
source "$(dirname "$0")/../support/checks.sh"
tree=$WORK/kiln
rm -rf "$WORK/archive" "$tree"
mkdir -p "$tree"
run 0 cpack --config "$KILN_BUILD/CPackConfig.cmake" -B "$WORK/archive"
tar -xf "$WORK"/archive/kiln-*.tar.gz -C "$tree" --strip-components=1
tree=$(realpath "$tree")
lib=$(dirname "$(find "$tree" -name libkiln.so)")

echo "Nothing leads back to the checkout"
run 1 grep -rIl -e "$KILN_SOURCE/" -e "$KILN_BUILD/" "$tree"
run 0 readelf --dynamic "$tree/bin/kiln" "$lib/libkiln.so" "$lib"/kiln/plugins/*.so
expect "soname: [libkiln.so." "path: [\$ORIGIN/"
reject "[$KILN_BUILD"

echo "The command finds every plugin"
run 0 "$tree/bin/kiln" plugins
reject FAILED
for plugin in "$KILN_SOURCE"/plugins/*/CMakeLists.txt; do
  expect "$lib/kiln/plugins/$(basename "$(dirname "$plugin")").so"
done

echo "libkiln exports its C API and nothing else"
declared=$(cat "$tree"/include/kiln/c/*.h | tr '\n' ' ' | grep -oP 'KILN_API [\w *]+\b\Kkiln_\w+(?=\()' | sort)
exported=$(nm --dynamic --defined-only --format=just-symbols "$lib/libkiln.so" | sort)
run 0 diff <(echo "$declared") <(echo "$exported")

echo "A host may dlopen it, by a relative path and through a link"
ln -sf "$lib/libkiln.so" "$WORK/link.so"
cd "$WORK"
run 0 "$KILN_BUILD/tests/install/dlopen_host" ./link.so
expect "6 6"
