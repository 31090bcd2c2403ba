/* A plugin in C, on the ABI alone: *total = how many of the items satisfy keep(item). */
#include <kiln/plugin.h>
#include <stdlib.h>

enum { ITEMS, N, KEEP, TOTAL, PARAMETER_COUNT };
enum { THREADS = 256 };

static const kiln_parameter parameters[PARAMETER_COUNT] = {
    {sizeof(kiln_parameter), "items", KILN_ROLE_INPUT, .extent = "n"},
    {sizeof(kiln_parameter), "n", .role = KILN_ROLE_SIZE},
    {sizeof(kiln_parameter), "keep", KILN_ROLE_OPERATOR, .type = "bool", .arguments = {"items"}},
    {sizeof(kiln_parameter), "total", KILN_ROLE_POINTER, .type = "uint64", .extent = "1"}};

static const char source[] =
    "using namespace kiln;\n"
    "#ifdef __CUDACC_RTC__\n"
    "extern \"C\" __global__ void count_if(arg::items items, Count n, arg::keep keep, arg::total total) {\n"
    "  unsigned long long kept = 0;\n"
    "  for (Count i = Count(blockIdx.x) * blockDim.x + threadIdx.x; i < n; i += Count(gridDim.x) * blockDim.x)\n"
    "    kept += keep(items[i]);\n"
    "  for (int step = 16; step > 0; step /= 2) kept += __shfl_down_sync(~0u, kept, step);\n"
    "  if (threadIdx.x % 32 == 0) atomicAdd(total, kept);\n"
    "}\n"
    "#else\n"
    "void run(arg::items items, Count n, arg::keep keep, arg::total total) {\n"
    "  *total = 0;\n"
    "  for (Count i = 0; i < n; ++i) *total += keep(items[i]);\n"
    "}\n"
    "#endif\n";

static kiln_status describe(const kiln_services* services, const kiln_request* request, kiln_recipe* recipe) {
  const kiln_status status = services->recipe_file(recipe, "count_if.cuh", source, sizeof source - 1);
  if (status != KILN_OK) return status;
  return (request->arch != 0 ? services->recipe_source : services->recipe_host_source)(recipe, "count_if.cuh");
}

static kiln_status create(const kiln_services* services, const kiln_request* request, kiln_module* module,
                          void** instance) {
  (void)request;
  kiln_kernel_info found = {.size = sizeof found};
  const kiln_status status = services->module_kernel(module, "count_if", THREADS, 0, &found);
  if (status != KILN_OK) return status;
  kiln_kernel_info* kept = malloc(sizeof *kept);
  if (kept == NULL) return services->fail(KILN_ERROR_MEMORY, "out of memory");
  *kept = found;
  *instance = kept;
  return KILN_OK;
}

static kiln_status scratch_size(const kiln_services* services, const void* instance, const kiln_argument* arguments,
                                size_t* bytes) {
  (void)services, (void)instance, (void)arguments;
  *bytes = 0;
  return KILN_OK;
}

static kiln_status launch(const kiln_services* services, const void* instance, const kiln_argument* arguments,
                          void* scratch, kiln_queue* queue) {
  (void)scratch;
  const kiln_kernel_info* kernel = instance;
  const kiln_status status = services->queue_zero(queue, *(void* const*)arguments[TOTAL].data, sizeof(uint64_t));
  if (status != KILN_OK) return status;
  const int64_t needed = (*(const int64_t*)arguments[N].data + THREADS - 1) / THREADS;
  const int64_t blocks = needed < kernel->resident_blocks ? needed : kernel->resident_blocks;
  return services->queue_launch(queue, kernel->kernel, blocks, 0, arguments, PARAMETER_COUNT);
}

static const kiln_algorithm count_if = {.size = sizeof count_if,
                                        .name = "acme.count_if",
                                        .parameters = parameters,
                                        .parameter_count = PARAMETER_COUNT,
                                        .describe = describe,
                                        .create = create,
                                        .scratch_size = scratch_size,
                                        .launch = launch,
                                        .destroy = free,
                                        .description = "Counts the items for which `keep` holds."};
static const kiln_algorithm* const algorithms[] = {&count_if};

const kiln_plugin kiln_plugin_entry = {sizeof(kiln_plugin), KILN_ABI_MAJOR, "1.0", algorithms, 1, KILN_JIT_VERSION};
