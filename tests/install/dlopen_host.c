/* dlopen_host LIBKILN: loads Kiln privately, leaves the working directory, sums on the host and unloads it. Twice. */
#include <dlfcn.h>
#include <kiln/kiln.h>
#include <stdio.h>
#include <unistd.h>

#define KILN(name) ((__typeof__(&kiln_##name))dlsym(library, "kiln_" #name))

static int sum_with(const char* file) {
  void* library = dlopen(file, RTLD_NOW | RTLD_LOCAL);
  if (library == NULL || chdir("/") != 0) return 0;
  const int32_t items[] = {1, 2, 3};
  int32_t sum = 0;
  const kiln_type* type = KILN(type_scalar)(KILN_INT32);
  kiln_runtime* runtime = NULL;
  const kiln_operator* plus = NULL;
  if (KILN(runtime_open)(NULL, 0, &runtime) == KILN_OK && KILN(operator_builtin)(KILN_PLUS, NULL, &plus) == KILN_OK) {
    const kiln_arg args[] = {kiln_arg_pointer(type, items), kiln_arg_pointer(type, &sum), kiln_arg_integer(3),
                             kiln_arg_operator(plus)};
    KILN(run)(runtime, kiln_target_host(), "reduce", args, 4, NULL);
  }
  fputs(KILN(last_error)(), stderr);
  KILN(operator_release)(plus);
  KILN(runtime_close)(runtime);
  dlclose(library);
  return sum;
}

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  const int first = sum_with(argv[1]);
  printf("%d %d\n", first, sum_with(argv[1]));
  return 0;
}
