/* Loads the plugin of examples/c_plugin, and counts the numbers below a million that satisfy an expression:
 *
 *   c_host cuda|host acme.count_if.so 'x % 7 == 0'
 */
#include <inttypes.h>
#include <kiln/kiln.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char** argv) {
  if (argc != 4 || (strcmp(argv[1], "cuda") != 0 && strcmp(argv[1], "host") != 0)) {
    fputs("usage: c_host cuda|host PLUGIN EXPRESSION\n", stderr);
    return 2;
  }
  const kiln_target target = strcmp(argv[1], "cuda") == 0 ? kiln_target_cuda() : kiln_target_host();
  const int32_t start = 0;
  kiln_runtime* runtime = NULL;
  const kiln_iterator* numbers = NULL;
  const kiln_operator* keep = NULL;
  void* total = NULL;
  uint64_t result = 0;

  kiln_status status = kiln_runtime_open(NULL, 0, &runtime);
  if (status == KILN_OK) status = kiln_runtime_load_plugin(runtime, argv[2]);
  if (status == KILN_OK) status = kiln_iterator_counting(kiln_type_scalar(KILN_INT32), &start, NULL, &numbers);
  if (status == KILN_OK) status = kiln_operator_expression(argv[3], NULL, &keep);
  if (status == KILN_OK) status = kiln_allocate(target, sizeof result, &total);
  if (status == KILN_OK) {
    const kiln_arg args[] = {kiln_arg_iterator(numbers), kiln_arg_integer(1000000), kiln_arg_operator(keep),
                             kiln_arg_pointer(kiln_type_scalar(KILN_UINT64), total)};
    status = kiln_run(runtime, target, "acme.count_if", args, 4, NULL);
  }
  if (status == KILN_OK) status = kiln_copy(target, &result, total, sizeof result, NULL);

  if (status == KILN_OK) {
    printf("%" PRIu64 "\n", result);
  } else {
    fprintf(stderr, "%s: %s\n", kiln_status_name(status), kiln_last_error());
  }
  kiln_free(target, total);
  kiln_operator_release(keep);
  kiln_iterator_release(numbers);
  kiln_runtime_close(runtime);
  return status == KILN_OK ? 0 : 1;
}
