#!/usr/bin/env bash
# verbs.sh host|cuda KILN FIXTURES: `kiln plugins` explains each file, and `kiln plugins check` finds each planted fault.
source "$(dirname "$0")/../support/checks.sh"
target=$1 kiln=$2 fixtures=$(realpath "$3")

if [[ $target == cuda ]]; then
  run 0 "$kiln" plugins check --arch 75 "$fixtures/twin1.so"
  [[ $output != *"needs a GPU"* ]] || skip "these checks need a GPU"
  run 1 "$kiln" plugins check --arch 90 "$fixtures/faulty.so"
  expect "failed   disagrees: agrees with host: disagrees(in, out, n) of size 1: out[0] differs" \
    "failed   trusts_scratch: dirty scratch" "passed   trusts_scratch: agrees with host" \
    "failed   remembers: graph replay" "passed   remembers: dirty scratch" "failed   needs_items: empty input" \
    "passed   restless: graph replay" "passed   restless: empty input"
  run 1 "$kiln" plugins check --arch 75 "$fixtures/promising.so"
  expect "passed   honest: device counts on the GPU" "passed   honest: short outputs on the GPU" \
    "failed   takes_bound: device counts on the GPU" "differs between a count on the host and one on the device"
  exit
fi

KILN_PLUGIN_PATH=$fixtures run 0 "$kiln" plugins
expect "$fixtures/twin1.so" "  out   pointer  as int32, extent 1" "kiln/plugins/reduce.so" \
  "FAILED  cannot load the plugin $fixtures/orphan.so: libold_nvjitlink.so" \
  "  Scatters sorted items, and keeps those that are not 0." '      Where each item of `in` goes.' \
  "distinct, as int64, extent n" "extent places+1"
KILN_PLUGIN_PATH=$fixtures run 0 "$kiln" plugins --json
expect "\"file\": \"$fixtures/twin2.so\"" '"role": "flag"' '"error": null' '"error": "cannot load the plugin' \
  '"description": "Where each item of `in` goes."' '"sorted"' '"at_most"' '"on_device"'

run 1 "$kiln" plugins check --arch 75 "$fixtures/faulty.so"
expect "passed   ABI" "failed   exports: it exports" \
  "failed   restless: repeatable recipe: the constant calls differs" "passed   overruns: repeatable recipe" \
  "failed   overruns: host variant: overruns(in, out, n) of size 1: out[1] is out of bounds" \
  "failed   needs_items: host variant" "passed   disagrees: host variant" \
  "failed   modern: compiles for sm_75" "this needs a newer GPU" "skipped  modern: host variant"

# None of these faults needs a GPU to show, and none stops the checks after it.
run 1 "$kiln" plugins check --arch 75 "$fixtures/careless.so"
launch="launch arguments"
expect "failed   forgets: $launch" "the kernel copy takes 5 arguments, and was given 4" \
  "failed   narrows: $launch" "argument 3 of the kernel copy takes 8 bytes, and was given 4" \
  "failed   swaps: $launch: swaps: argument 1 of the kernel copy is declared as arg::in, and was given the parameter out" \
  "argument 3 of the kernel copy is declared as a Count, and was given scratch" \
  "argument 4 of the kernel copy is declared as a pointer, and was given the parameter n" \
  "failed   transposes: $launch" "are named rows and columns, and were given the other way round" \
  "failed   misnames: $launch" "its source has no extern \"C\" kernel named kopy" \
  "failed   aborts: $launch: it crashed with signal 6" "skipped  swaps: graph replay: the check of the $launch failed" \
  "failed   crashes: host variant: it crashed with signal 11" "passed   crashes: $launch" \
  "skipped  crashes: agrees with host" "failed   undescribed: repeatable recipe: it ended the process, with status 0" \
  "skipped  hides: $launch" "passed   hides: host variant" "failed   overall"
run 1 "$kiln" plugins check --arch 75 --timeout 2 "$fixtures/endless.so"
expect "failed   hangs: host variant: it did not finish within 2 s" "failed   overall"

# The kit gives an algorithm what its table requires, and holds it to what its table promises.
CUDA_VISIBLE_DEVICES= run 1 "$kiln" plugins check --arch 75 "$fixtures/promising.so"
short="short outputs on the host"
expect "passed   honest: $launch" "passed   honest: host variant" "passed   honest: device counts on the host" \
  "passed   honest: $short" "skipped  honest: device counts on the GPU" \
  "failed   unchecked: $short" "is out of bounds, and was written" \
  "failed   truncates: $short" "kept is one item too short, and no fault was reported" "failed   wants_room: $short"

# A plugin that is made of children is checked through them.
CUDA_VISIBLE_DEVICES= KILN_PLUGIN_PATH=$fixtures/promising.so run 1 "$kiln" plugins check --arch 75 "$fixtures/adoptive.so"
expect "passed   adopts: compiles for sm_75" "passed   adopts: $launch" "passed   adopts: host variant" \
  "passed   adopts: device counts on the host" "passed   adopts: $short" \
  "failed   fickle: repeatable recipe: the child keep differs" "failed   bereft: calls" "nonesuch"
KILN_PLUGIN_PATH= run 1 "$kiln" plugins check --arch 75 "$fixtures/adoptive.so"
expect "failed   adopts: calls" "honest"

CUDA_VISIBLE_DEVICES= run 0 "$kiln" plugins check --arch 75 "$fixtures/twin1.so"
expect "skipped  overall" "for want of a GPU"
CUDA_VISIBLE_DEVICES= run 77 "$kiln" plugins check --arch 75 --skip-status 77 --json "$fixtures/twin1.so"
expect '"check": "overall"' '"needs_gpu": true'
run 1 "$kiln" plugins check --skip-status 77 --json "$fixtures/orphan.so"
expect '"check": "ABI"' '"outcome": "failed"' "libold_nvjitlink.so"
run 1 "$kiln" plugins check --type int33 "$fixtures/twin1.so"
expect "int33"
run 2 "$kiln" plugins check
