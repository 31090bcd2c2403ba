/* Keeps the newest state of each order. It runs on the GPU, or on the CPU if given any argument. */
#include <stdio.h>

#include "deduplicate.h"

int main(int argc, char** argv) {
  (void)argv;
  const kiln_target target = argc > 1 ? kiln_target_host() : kiln_target_cuda();
  record orders[] = {{7, 10, "placed"}, {3, 12, "paid"}, {7, 15, "shipped"}, {3, 11, "placed"}, {7, 13, "paid"}};
  const uint32_t n = sizeof orders / sizeof *orders;
  kiln_runtime* runtime = NULL;
  void *in = NULL, *out = NULL, *workspace = NULL;
  int64_t kept = 0;

  kiln_status status = kiln_runtime_open(NULL, 0, &runtime);
  if (status == KILN_OK) status = kiln_allocate(target, sizeof orders, &in);
  if (status == KILN_OK) status = kiln_allocate(target, sizeof orders, &out);
  if (status == KILN_OK) status = kiln_allocate(target, deduplicate_workspace_bytes(n), &workspace);
  if (status == KILN_OK) status = kiln_copy(target, in, orders, sizeof orders, NULL);
  if (status == KILN_OK) status = deduplicate(runtime, target, NULL, in, n, workspace, out, &kept);
  if (status == KILN_OK) status = kiln_copy(target, orders, out, kept * sizeof(record), NULL);

  if (status == KILN_OK) {
    for (int64_t i = 0; i < kept; ++i) printf("order %u: %s\n", (unsigned)orders[i].id, orders[i].payload);
  } else {
    fprintf(stderr, "%s: %s\n", kiln_status_name(status), kiln_last_error());
  }
  kiln_free(target, workspace);
  kiln_free(target, out);
  kiln_free(target, in);
  kiln_runtime_close(runtime);
  return status == KILN_OK ? 0 : 1;
}
