#!/usr/bin/env bash
# examples.sh host|cuda: runs what projects.sh built.
source "$(dirname "$0")/../support/checks.sh"
target=$1
cd "$WORK/examples"
count_if=c_plugin/build/acme.count_if.so
histogram=histogram/build/acme.histogram.so

if [[ $target == cuda ]]; then
  output=$(c_host/build/c_host cuda $count_if x 2>&1) || true
  [[ $output != KILN_ERROR_NO_DEVICE* ]] || skip "these examples need a GPU: $output"
fi

for host in c_host by_pkg_config; do
  run 0 c_host/build/$host "$target" $count_if 'x % 7 == 0'
  expect 142858
done
run 0 cpp_host/build/cpp_host "$target" $histogram 'x * x % 10'
expect "counts 100000 200000 0 0 200000 100000 200000 0 0 200000" "cumulative 100000 300000 300000 300000 500000"
[[ $target == host ]] || exit 0

# These use a GPU too, if there is one.
"$WORK/kiln/bin/kiln" plugins check $count_if
ctest --test-dir histogram/build --no-tests=error --verbose

echo "Without a usable driver, the host target works and the GPU's error names the library"
mkdir -p driver
cp "$KILN_BUILD/lib/fixtures/blank.so" driver/libcuda.so.1
LD_LIBRARY_PATH=$PWD/driver run 0 c_host/build/c_host host $count_if 'x % 7 == 0'
LD_LIBRARY_PATH=$PWD/driver run 1 c_host/build/c_host cuda $count_if 'x % 7 == 0'
expect KILN_ERROR_DRIVER "$PWD/driver/libcuda.so.1 is too old"
: >driver/libcuda.so.1
LD_LIBRARY_PATH=$PWD/driver run 1 c_host/build/c_host cuda $count_if 'x % 7 == 0'
expect KILN_ERROR_DRIVER "cannot load the CUDA driver" "$PWD/driver/libcuda.so.1"
