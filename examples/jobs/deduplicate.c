/* Only 12 bytes of each record are sorted: its id, and a stamp of its time and its place. The greatest stamp of an id
 * names the newest record, which then moves once. */
#include "deduplicate.h"

/* The state of each iterator. It is described as opaque bytes, and the source brings its own definition. */
typedef struct arrays {
  const record* records;
  const uint64_t* newest;
} arrays;

/* Records are copied word by word, so that neighbouring threads touch neighbouring memory. */
static const char source[] =
    "struct Record { uint32 words[25]; };\n"
    "struct Arrays { const Record* records; const uint64* newest; };\n"
    "uint32 id(const Arrays& s, int64 i) { return s.records[i].words[0]; }\n"
    "uint64 stamp(const Arrays& s, int64 i) { return uint64(s.records[i].words[1]) << 32 | i; }\n"
    "uint32 kept_word(const Arrays& s, int64 i) { return s.records[uint32(s.newest[i / 25])].words[i % 25]; }\n";

/* Makes the iterator whose item i is function(state, i). */
static kiln_status reader(const char* function, const kiln_type* item, arrays state, const kiln_iterator** out) {
  kiln_operator_options options = {.size = sizeof options, .state = &state};
  const kiln_operator* read = NULL;
  kiln_status status = kiln_type_opaque(sizeof state, _Alignof(arrays), &options.state_type);
  if (status == KILN_OK) status = kiln_operator_source(source, function, &options, &read);
  if (status == KILN_OK) status = kiln_iterator_custom(item, read, NULL, out);
  kiln_operator_release(read);
  kiln_type_release(options.state_type);
  return status;
}

/* Three arrays and a count. The lengths are rounded up, so that the arrays start a multiple of 16 bytes apart. */
static size_t array_length(uint32_t n) { return ((size_t)n + 3) / 4 * 4; }
size_t deduplicate_workspace_bytes(uint32_t n) {
  return array_length(n) * (2 * sizeof(uint64_t) + sizeof(uint32_t)) + sizeof(int64_t);
}

kiln_status deduplicate(kiln_runtime* runtime, kiln_target target, kiln_stream stream, const record* records,
                        uint32_t n, void* workspace, record* out, int64_t* kept) {
  uint64_t* const sorted_stamps = workspace;
  uint64_t* const newest = sorted_stamps + array_length(n);
  uint32_t* const sorted_ids = (uint32_t*)(newest + array_length(n));
  int64_t* const count = (int64_t*)(sorted_ids + array_length(n));

  const kiln_type *u32 = kiln_type_scalar(KILN_UINT32), *u64 = kiln_type_scalar(KILN_UINT64);
  const kiln_iterator *ids = NULL, *stamps = NULL, *kept_words = NULL, *discard = NULL;
  const kiln_operator *less = NULL, *equal = NULL, *maximum = NULL, *identity = NULL;
  const arrays state = {records, newest};
  kiln_status status = reader("id", u32, state, &ids);
  if (status == KILN_OK) status = reader("stamp", u64, state, &stamps);
  if (status == KILN_OK) status = reader("kept_word", u32, state, &kept_words);
  if (status == KILN_OK) status = kiln_iterator_discard(NULL, &discard);
  if (status == KILN_OK) status = kiln_operator_builtin(KILN_LESS, NULL, &less);
  if (status == KILN_OK) status = kiln_operator_builtin(KILN_EQUAL_TO, NULL, &equal);
  if (status == KILN_OK) status = kiln_operator_builtin(KILN_MAXIMUM, NULL, &maximum);
  if (status == KILN_OK) status = kiln_operator_builtin(KILN_IDENTITY, NULL, &identity);

  if (status == KILN_OK) {
    const kiln_arg args[] = {kiln_arg_iterator(ids),    kiln_arg_pointer(u32, sorted_ids),
                             kiln_arg_integer(n),       kiln_arg_operator(less),
                             kiln_arg_iterator(stamps), kiln_arg_pointer(u64, sorted_stamps)};
    status = kiln_run(runtime, target, "merge_sort", args, 6, stream);
  }
  if (status == KILN_OK) {
    const kiln_arg args[] = {kiln_arg_pointer(u32, sorted_ids),
                             kiln_arg_pointer(u64, sorted_stamps),
                             kiln_arg_iterator(discard),
                             kiln_arg_pointer(u64, newest),
                             kiln_arg_pointer(kiln_type_scalar(KILN_INT64), count),
                             kiln_arg_integer(n),
                             kiln_arg_operator(maximum),
                             kiln_arg_operator(equal)};
    status = kiln_run(runtime, target, "reduce_by_key", args, 8, stream);
  }
  if (status == KILN_OK) status = kiln_copy(target, kept, count, sizeof *kept, stream);
  if (status == KILN_OK) {
    const kiln_arg args[] = {kiln_arg_iterator(kept_words), kiln_arg_pointer(u32, out),
                             kiln_arg_integer(*kept * (sizeof(record) / sizeof(uint32_t))),
                             kiln_arg_operator(identity)};
    status = kiln_run(runtime, target, "transform", args, 4, stream);
  }

  const kiln_iterator* const iterators[] = {ids, stamps, kept_words, discard};
  const kiln_operator* const operators[] = {less, equal, maximum, identity};
  for (int i = 0; i < 4; ++i) kiln_iterator_release(iterators[i]);
  for (int i = 0; i < 4; ++i) kiln_operator_release(operators[i]);
  return status;
}
