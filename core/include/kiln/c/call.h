/* Calling an algorithm: in one shot, or through a plan. */
#ifndef KILN_C_CALL_H
#define KILN_C_CALL_H

#include "kiln/c/iterator.h"
#include "kiln/c/runtime.h"
#include "kiln/c/target.h"

typedef struct kiln_plan kiln_plan;

typedef enum kiln_arg_kind {
  KILN_ARG_NONE,
  KILN_ARG_POINTER,
  KILN_ARG_VALUE,
  KILN_ARG_INTEGER,
  KILN_ARG_ITERATOR,
  KILN_ARG_OPERATOR,
  KILN_ARG_DEVICE_COUNT,
  KILN_ARG_INFERRED_SIZE
} kiln_arg_kind;

/* One argument, made by the functions below. It borrows what it names, for the length of the call. Arguments go in the
 * order of the algorithm's parameter table, and optional ones at the end may be left off. */
typedef struct kiln_arg {
  kiln_arg_kind kind;
  const void* descriptor;
  const void* address;
  int64_t integer;
} kiln_arg;

static inline kiln_arg kiln_arg_none(void) {
  kiln_arg arg = {KILN_ARG_NONE, NULL, NULL, 0};
  return arg;
}

/* Items in the target's memory. */
static inline kiln_arg kiln_arg_pointer(const kiln_type* type, const void* address) {
  kiln_arg arg = {KILN_ARG_POINTER, type, address, 0};
  return arg;
}

/* A pointer to `length` items. Kiln checks a call's counts and offsets against that length. */
static inline kiln_arg kiln_arg_array(const kiln_type* type, const void* address, int64_t length) {
  kiln_arg arg = {KILN_ARG_POINTER, type, address, ~length}; /* so that a plain pointer's 0 stands for a length of -1 */
  return arg;
}

/* A value in host memory, which is copied during the call. */
static inline kiln_arg kiln_arg_value(const kiln_type* type, const void* value) {
  kiln_arg arg = {KILN_ARG_VALUE, type, value, 0};
  return arg;
}

/* A size or a flag. As a value it is a plain number, which takes the type of the other operands and must fit it. */
static inline kiln_arg kiln_arg_integer(int64_t integer) {
  kiln_arg arg = {KILN_ARG_INTEGER, NULL, NULL, integer};
  return arg;
}

/* A size that is one integer of `type` in the target's memory, which is read when the work runs. It must lie between 0
 * and `bound`, or that is a fault. Arrays and scratch must suit a size of `bound`. With KILN_UNKNOWN_LENGTH, the bound
 * is the length of the shortest array that the size counts. The call must not write the count. */
static inline kiln_arg kiln_arg_device_count(const kiln_type* type, const void* address, int64_t bound) {
  kiln_arg arg = {KILN_ARG_DEVICE_COUNT, type, address, bound};
  return arg;
}

/* A size that is the length of the inputs that it counts, or else of the outputs. Those lengths must agree. */
static inline kiln_arg kiln_arg_inferred_size(void) {
  kiln_arg arg = {KILN_ARG_INFERRED_SIZE, NULL, NULL, 0};
  return arg;
}

static inline kiln_arg kiln_arg_iterator(const kiln_iterator* iterator) {
  kiln_arg arg = {KILN_ARG_ITERATOR, iterator, NULL, 0};
  return arg;
}

static inline kiln_arg kiln_arg_operator(const kiln_operator* op) {
  kiln_arg arg = {KILN_ARG_OPERATOR, op, NULL, 0};
  return arg;
}

static inline kiln_arg kiln_arg_builtin(kiln_builtin kind) { return kiln_arg_operator(kiln_operator_plain(kind)); }

/* An operator with a value of its state type in place of the one that it carries. */
static inline kiln_arg kiln_arg_operator_with_state(const kiln_operator* op, const void* state) {
  kiln_arg arg = {KILN_ARG_OPERATOR, op, state, 0};
  return arg;
}

/* Whether writing `output` would change an item of `other`, as far as Kiln knows their lengths. Each is a pointer or an
 * iterator. A call checks its own arguments; this is for memory that an operator reaches through its state. */
KILN_API kiln_status kiln_args_overlap(kiln_arg output, kiln_arg other, int* overlap);

/* Finds or builds the plan, takes scratch from a private stream-ordered pool, and launches. */
KILN_API kiln_status kiln_run(kiln_runtime* runtime, kiln_target target, const char* algorithm, const kiln_arg* args,
                              size_t arg_count, kiln_stream stream);

/* Finds or builds the plan. Only types, code and flags matter here: addresses may be NULL and sizes 0. */
KILN_API kiln_status kiln_build(kiln_runtime* runtime, kiln_target target, const char* algorithm, const kiln_arg* args,
                                size_t arg_count, const kiln_plan** out);

/* Builds into the cache and loads nothing. With target.arch set, it needs no GPU and no driver. */
KILN_API kiln_status kiln_precompile(kiln_runtime* runtime, kiln_target target, const char* algorithm,
                                     const kiln_arg* args, size_t arg_count);

/* The types that a call settles on for one parameter. Release each. */
typedef struct kiln_parameter_types {
  size_t size;           /* set to sizeof(kiln_parameter_types) before the call */
  const kiln_type* type; /* what items and values are converted to, or what an operator returns; NULL for nothing */
  const kiln_type* arguments[KILN_MAX_ARITY + 2]; /* an operator's, and then NULLs */
  int updates;                                    /* whether the operator may change its first argument */
} kiln_parameter_types;

/* For hosts that compile operators themselves, and so need the types first. It builds nothing, and any expression of
 * the same declared type can stand in for an operator that is yet to be made. */
KILN_API kiln_status kiln_infer_types(kiln_runtime* runtime, const char* algorithm, const kiln_arg* args,
                                      size_t arg_count, size_t parameter, kiln_parameter_types* types);

/* How many items the table says that a parameter has in a call with these sizes, or KILN_UNKNOWN_LENGTH. Arguments
 * other than sizes may be left out. */
KILN_API kiln_status kiln_parameter_extent(kiln_runtime* runtime, const char* algorithm, const kiln_arg* args,
                                           size_t arg_count, size_t parameter, int64_t* items);

/* The scratch that a launch with these arguments needs. It may be 0. */
KILN_API kiln_status kiln_plan_scratch_size(const kiln_plan* plan, const kiln_arg* args, size_t arg_count,
                                            size_t* bytes);

/* Checks the arguments against the plan and enqueues the work. On the GPU it neither allocates, locks nor waits, and
 * may be captured into a graph, which must not outlive the plan. Scratch may hold anything and have any alignment; it
 * belongs to this launch until the work is done. */
KILN_API kiln_status kiln_plan_launch(const kiln_plan* plan, const kiln_arg* args, size_t arg_count, void* scratch,
                                      size_t scratch_bytes, kiln_stream stream);

KILN_API void kiln_plan_retain(const kiln_plan* plan);
KILN_API void kiln_plan_release(const kiln_plan* plan);

#endif
