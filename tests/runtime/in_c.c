/* The public header as C, used for a two-phase call with a stateful operator. */
#include <stdio.h>

#include "kiln/kiln.h"

/* Returns 1 + 10 * (5 + 6 + 7), or -1 and the error's message. */
int sum_in_c(kiln_target target, char* message, size_t message_size) {
  const kiln_type* i32 = kiln_type_scalar(KILN_INT32);
  const int start = 5;
  const int scale = 10;
  const int init = 1;
  const kiln_operator_options options = {.size = sizeof options, .state_type = i32, .state = &scale};
  kiln_runtime* runtime = NULL;
  const kiln_operator* times = NULL;
  const kiln_operator* plus = NULL;
  const kiln_iterator* numbers = NULL;
  const kiln_iterator* scaled = NULL;
  const kiln_plan* plan = NULL;
  void* out = NULL;
  void* scratch = NULL;
  size_t bytes = 0;
  int sum = -1;

  int failed = kiln_runtime_open(NULL, 0, &runtime) || kiln_operator_expression("state * x", &options, &times) ||
               kiln_operator_builtin(KILN_PLUS, NULL, &plus) || kiln_iterator_counting(i32, &start, NULL, &numbers) ||
               kiln_iterator_transform(numbers, times, NULL, &scaled) || kiln_allocate(target, sizeof sum, &out);
  const kiln_arg args[] = {kiln_arg_iterator(scaled), kiln_arg_pointer(i32, out), kiln_arg_integer(3),
                           kiln_arg_operator(plus), kiln_arg_value(i32, &init)};
  failed = failed || kiln_build(runtime, target, "reduce", args, 5, &plan) ||
           kiln_plan_scratch_size(plan, args, 5, &bytes) || kiln_allocate(target, bytes, &scratch) ||
           kiln_plan_launch(plan, args, 5, scratch, bytes, NULL) || kiln_copy(target, &sum, out, sizeof sum, NULL);
  if (failed) snprintf(message, message_size, "%s", kiln_last_error());

  kiln_free(target, scratch);
  kiln_free(target, out);
  kiln_plan_release(plan);
  kiln_iterator_release(scaled);
  kiln_iterator_release(numbers);
  kiln_operator_release(plus);
  kiln_operator_release(times);
  kiln_runtime_close(runtime);
  return sum;
}
