/* Only 12 bytes of each record are sorted: its id, and a stamp, which has the record's time in its upper half and its
 * index in the lower. So the greatest stamp of an id names the newest record, which then moves once. */
#include "deduplicate.h"

/* The state of the operators. It is described as opaque bytes, and the source brings its own definition. */
typedef struct arrays {
  const record* records;
  uint32_t* ids;
  uint64_t* stamps;
  uint64_t* newest;
} arrays;

/* A record is 25 words of 4 bytes. `kept_word` gives word i of the output, so that neighbouring threads touch
 * neighbouring memory. */
static const char source[] =
    "struct Record { uint32 words[25]; };\n"
    "struct Arrays { const Record* records; uint32* ids; uint64* stamps; const uint64* newest; };\n"
    "void extract(Arrays s, int64 i) {\n"
    "  const uint32 id = s.records[i].words[0], time = s.records[i].words[1];\n"
    "  s.ids[i] = id, s.stamps[i] = uint64(time) << 32 | i;\n"
    "}\n"
    "uint32 kept_word(Arrays s, uint64 i) { return s.records[uint32(s.newest[i / 25])].words[i % 25]; }\n";

/* Three arrays and a count. The lengths are rounded up, so that the arrays start a multiple of 16 bytes apart. */
static size_t array_length(uint32_t n) { return ((size_t)n + 3) / 4 * 4; }
size_t deduplicate_workspace_bytes(uint32_t n) {
  return array_length(n) * (2 * sizeof(uint64_t) + sizeof(uint32_t)) + sizeof(int64_t);
}

kiln_status deduplicate(kiln_runtime* runtime, kiln_target target, kiln_stream stream, const record* records,
                        uint32_t n, void* workspace, record* out, int64_t* kept) {
  arrays state = {.records = records, .stamps = workspace};
  state.newest = state.stamps + array_length(n);
  state.ids = (uint32_t*)(state.newest + array_length(n));
  int64_t* const count = (int64_t*)(state.ids + array_length(n));

  const kiln_type *u32 = kiln_type_scalar(KILN_UINT32), *u64 = kiln_type_scalar(KILN_UINT64);
  const kiln_type* i64 = kiln_type_scalar(KILN_INT64);
  const int64_t zero = 0;
  const kiln_iterator *indices = NULL, *discard = NULL;
  const kiln_operator *extract = NULL, *kept_word = NULL;
  kiln_operator_options options = {.size = sizeof options, .state = &state};
  kiln_status status = kiln_type_opaque(sizeof state, _Alignof(arrays), &options.state_type);
  if (status == KILN_OK) status = kiln_operator_source(source, "extract", &options, &extract);
  if (status == KILN_OK) status = kiln_operator_source(source, "kept_word", &options, &kept_word);
  if (status == KILN_OK) status = kiln_iterator_counting(i64, &zero, NULL, &indices);
  if (status == KILN_OK) status = kiln_iterator_discard(NULL, &discard);

  const kiln_arg ids = kiln_arg_pointer(u32, state.ids), stamps = kiln_arg_pointer(u64, state.stamps);
  if (status == KILN_OK) {
    const kiln_arg args[] = {kiln_arg_iterator(indices), kiln_arg_integer(n), kiln_arg_operator(extract)};
    status = kiln_run(runtime, target, "for_each", args, 3, stream);
  }
  if (status == KILN_OK) {
    const kiln_arg args[] = {ids, ids, kiln_arg_integer(n), kiln_arg_builtin(KILN_LESS), stamps, stamps};
    status = kiln_run(runtime, target, "merge_sort", args, 6, stream);
  }
  if (status == KILN_OK) {
    const kiln_arg args[] = {ids,
                             stamps,
                             kiln_arg_iterator(discard),
                             kiln_arg_pointer(u64, state.newest),
                             kiln_arg_pointer(i64, count),
                             kiln_arg_integer(n),
                             kiln_arg_builtin(KILN_MAXIMUM),
                             kiln_arg_builtin(KILN_EQUAL_TO)};
    status = kiln_run(runtime, target, "reduce_by_key", args, 8, stream);
  }
  if (status == KILN_OK) status = kiln_copy(target, kept, count, sizeof *kept, stream);
  if (status == KILN_OK) {
    const kiln_arg args[] = {kiln_arg_iterator(indices), kiln_arg_pointer(u32, out),
                             kiln_arg_integer(*kept * (sizeof(record) / sizeof(uint32_t))),
                             kiln_arg_operator(kept_word)};
    status = kiln_run(runtime, target, "transform", args, 4, stream);
  }

  kiln_iterator_release(discard);
  kiln_iterator_release(indices);
  kiln_operator_release(kept_word);
  kiln_operator_release(extract);
  kiln_type_release(options.state_type);
  return status;
}
