/* The plugin ABI. A plugin exports one constant, `kiln_plugin_entry`, and does not link libkiln.
 *
 * Versions: a plugin loads if its `abi_major` is the loader's. Within a major version, a struct that leads with its
 * size only grows at the end, and a reader uses no field past the size that the writer gave.
 * Errors: a function that fails returns what `services->fail` returned, or passes on the status of a service. No
 * exception crosses the ABI, and memory is freed by the side that allocated it.
 * Lifetimes: what core passes to a function is valid until that function returns, except `services` (for ever) and the
 * handle of a kernel or a child (until `destroy`). What the entry points to must live as long as the library is loaded.
 */
#ifndef KILN_PLUGIN_H
#define KILN_PLUGIN_H

#include "kiln/c/parameter.h"
#include "kiln/c/target.h"

#define KILN_ABI_MAJOR 1

/* The version of the headers under kiln/jit. Those come from the running core, and a plugin's embedded kernels include
 * them, so they are part of the ABI. The number rises with each release that adds to them or changes them. */
#define KILN_JIT_VERSION 2

typedef struct kiln_recipe kiln_recipe;
typedef struct kiln_module kiln_module;
typedef struct kiln_kernel kiln_kernel;
typedef struct kiln_child kiln_child;
typedef struct kiln_queue kiln_queue;

/* All that a kernel unit knows of one argument. */
typedef struct kiln_shape {
  size_t size;
  uint32_t present;   /* 0 for an optional argument that was left out */
  uint32_t item_size; /* of the items as the kernel sees them, or of an operator's result */
  uint32_t item_alignment;
  uint32_t pack;           /* how many neighbouring items one wide access moves: 1, 2, 4, 8 or 16 */
  uint32_t contiguous;     /* a plain pointer whose items need no conversion */
  uint32_t commutes;       /* an operator whose operands may be reordered */
  int64_t flag;            /* the value of a flag */
  uint32_t indirect;       /* it probably reads memory at random: a gather, or code whose state holds a pointer */
  int64_t given_item_size; /* of the items as the caller gave them, before any conversion */
  /* For an ORDERING operator that orders keys by the values of their numbers, as KILN_LESS and KILN_GREATER do: the
   * bits of all the numbers in a key. It is 0 for any other. Up to 64, kernels can call the operator's rank(). */
  uint32_t rank_bits;
  uint32_t in_memory; /* its items come from or go to arrays, unlike those of a counting iterator or a discard */
  uint32_t uniform;   /* an input whose items are all the same: a constant iterator */
  /* An operator that is known to be the sum of two integers of its result's type, which has up to 8 bytes and wraps
   * around: KILN_PLUS or the expression `a + b`. */
  uint32_t adds_integers;
} kiln_shape;

/* What is being built. */
typedef struct kiln_request {
  size_t size;
  uint32_t arch;                   /* 90 for sm_90; 0 on the host target */
  uint32_t shared_limit;           /* bytes of shared memory that a block may use */
  const kiln_shape* const* shapes; /* one for each parameter */
} kiln_request;

typedef struct kiln_kernel_info {
  size_t size;
  const kiln_kernel* kernel;
  uint32_t threads;
  uint32_t resident_blocks; /* how many the device can hold at once */
} kiln_kernel_info;

/* A size that has the trait KILN_PARAMETER_ON_DEVICE. */
typedef struct kiln_size {
  int64_t bound;       /* the size itself, or the most that it can be if it lies on the device */
  const void* address; /* NULL unless it lies on the device */
} kiln_size;

/* One argument in the form that a kernel takes it: for a size, an int64 or a kiln_size; for a POINTER, an address; for
 * others, the bytes of the kernel's kiln::arg type, which begin with the address if the shape is contiguous. */
typedef struct kiln_argument {
  const void* data;
  size_t size;
} kiln_argument;

enum {
  /* The kernel may start before the one ahead of it ends, and calls kiln::wait_for_previous_kernel(). */
  KILN_LAUNCH_DEPENDENT = 1
};

/* The arguments of a child call are terms. ARRAY and SIZE are blanks, which each launch fills in, in the order in which
 * they appear. `a` and `b` stand for a term's parts. */
typedef enum kiln_term_kind {
  KILN_TERM_NONE,         /* an optional argument that is left out */
  KILN_TERM_PARAMETER,    /* whatever the caller gave for the plugin's own parameter `text` */
  KILN_TERM_ARRAY,        /* a blank for the address of items of `type`, usually in scratch */
  KILN_TERM_SIZE,         /* a blank for a size */
  KILN_TERM_INTEGER,      /* `number`, as a size, a flag or an initial value */
  KILN_TERM_DEVICE_COUNT, /* the integer at the pointer `a`, with the size `b` as its bound */

  KILN_TERM_BUILTIN,    /* the kiln_builtin `number` */
  KILN_TERM_EXPRESSION, /* the C++ expression `text`, with the declared result `type` if that is not NULL */
  KILN_TERM_NOT,        /* the negation of the predicate `a` */

  KILN_TERM_COUNTING,         /* 0, 1, 2, ... of `type` */
  KILN_TERM_CONSTANT,         /* every item is `number`, of `type` */
  KILN_TERM_DISCARD,          /* `type` may be NULL, as for kiln_iterator_discard(); so it may in the next two */
  KILN_TERM_TRANSFORM,        /* item i is b(a[i]), of `type` */
  KILN_TERM_TRANSFORM_OUTPUT, /* writing x, of `type`, stores b(x) in a[i] */
  KILN_TERM_ZIP,              /* item i has a field from each part */
  KILN_TERM_PERMUTATION,      /* item i is a[b[i]] */
  KILN_TERM_OFFSET,           /* item i is a[i + b], for a size `b` that the host knows */
  KILN_TERM_REVERSE           /* item i is a[b - 1 - i], likewise */
} kiln_term_kind;

typedef struct kiln_term {
  size_t size;
  kiln_term_kind kind;
  const char* text;
  /* The name of a scalar type, of a parameter for the type of the items that the caller gave, or of an operator for its
   * result, which for a fold is its accumulator. An ARRAY whose type names an absent parameter is absent too. */
  const char* type;
  int64_t number;
  const struct kiln_term* const* parts;
  size_t part_count;
} kiln_term;

/* Core's side. Strings and bytes are copied. */
typedef struct kiln_services {
  size_t size;

  /* Records the message for the caller, and returns `status`. */
  kiln_status (*fail)(kiln_status status, const char* message);

  /* For `describe`. A file can be included by name. `recipe_source` names the file with the kernels, and
   * `recipe_host_source` the one that defines `void run(...)`, which takes every parameter in order. A constant appears
   * to the kernels as kiln::constant::NAME. */
  kiln_status (*recipe_file)(kiln_recipe* recipe, const char* name, const char* text, size_t length);
  kiln_status (*recipe_source)(kiln_recipe* recipe, const char* name);
  kiln_status (*recipe_host_source)(kiln_recipe* recipe, const char* name);
  kiln_status (*recipe_constant)(kiln_recipe* recipe, const char* name, int64_t value);

  /* For `create`: an `extern "C"` kernel, to be launched with `threads` threads a block and this much dynamic shared
   * memory. Set info->size first. */
  kiln_status (*module_kernel)(kiln_module* module, const char* name, uint32_t threads, uint32_t shared_bytes,
                               kiln_kernel_info* info);

  /* For `launch`. Each argument's size is checked against the kernel's. No blocks, or no bytes, do nothing. */
  kiln_status (*queue_launch)(kiln_queue* queue, const kiln_kernel* kernel, int64_t blocks, uint32_t launch_flags,
                              const kiln_argument* arguments, size_t argument_count);
  kiln_status (*queue_zero)(kiln_queue* queue, void* memory, size_t bytes);

  /* For `create`: describes the GPU that the module is loaded on. `describe` cannot ask, because one build serves every
   * card of an architecture. Set info->size first. */
  kiln_status (*module_device)(kiln_module* module, kiln_device_info* info);

  /* For `create`, from sm_90: the kernel that `info` describes is to run in clusters of this many blocks, at most 8.
   * Its grids must be whole clusters. This updates info->resident_blocks. */
  kiln_status (*module_cluster)(kiln_module* module, uint32_t blocks, kiln_kernel_info* info);

  /* For `describe`: declares a call of another algorithm, with its arguments in the order of that one's table. */
  kiln_status (*recipe_child)(kiln_recipe* recipe, const char* name, const char* algorithm,
                              const kiln_term* const* arguments, size_t argument_count);
  /* For `create`: the call that was declared under `name`. */
  kiln_status (*module_child)(kiln_module* module, const char* name, const kiln_child** child);

  /* For `scratch_size` and `launch`. `arguments` is what core gave that function. `blanks` has an integer or an address
   * for each blank in the child's terms. Addresses do not matter to the first. `scratch` is aligned to 256 bytes. */
  kiln_status (*child_scratch_size)(const kiln_child* child, const kiln_argument* arguments, const int64_t* blanks,
                                    size_t blank_count, size_t* bytes);
  kiln_status (*queue_child)(kiln_queue* queue, const kiln_child* child, const kiln_argument* arguments,
                             const int64_t* blanks, size_t blank_count, void* scratch);
} kiln_services;

/* The plugin's side. Core has checked the arguments against the parameter table before any of these is called. Each
 * may be called from many threads at once, `scratch_size` and `launch` on the same instance too. */
typedef struct kiln_algorithm {
  size_t size;
  const char* name; /* letters, digits, '_' and '.' */
  const kiln_parameter* parameters;
  size_t parameter_count;

  /* Says what to compile. The same request must give the same recipe. */
  kiln_status (*describe)(const kiln_services* services, const kiln_request* request, kiln_recipe* recipe);

  /* Makes the plan's instance from the loaded module. On the host target, this and the next three are called only
   * for a recipe that has children and names no source. */
  kiln_status (*create)(const kiln_services* services, const kiln_request* request, kiln_module* module,
                        void** instance);

  /* `arguments` has one entry for each parameter. */
  kiln_status (*scratch_size)(const kiln_services* services, const void* instance, const kiln_argument* arguments,
                              size_t* bytes);

  /* Enqueues the work, without allocating or waiting. `scratch` is aligned to 256 bytes and holds garbage. */
  kiln_status (*launch)(const kiln_services* services, const void* instance, const kiln_argument* arguments,
                        void* scratch, kiln_queue* queue);

  void (*destroy)(void* instance);

  /* May be NULL. Refuses, on both targets, arguments that the table cannot: a combination of sizes, say. */
  kiln_status (*check)(const kiln_services* services, const kiln_argument* arguments);

  /* For people, in `kiln plugins` and in Python's help. Either may be NULL, and so may any parameter's entry. */
  const char* description;
  const char* const* parameter_descriptions;

  /* May be NULL. It is like `check`, for a limit that depends on the plan's shapes, such as the bits of its keys. */
  kiln_status (*check_with_shapes)(const kiln_services* services, const kiln_request* request,
                                   const kiln_argument* arguments);
} kiln_algorithm;

typedef struct kiln_plugin {
  size_t size;
  uint32_t abi_major; /* KILN_ABI_MAJOR */
  const char* version;
  const kiln_algorithm* const* algorithms;
  size_t algorithm_count;
  uint32_t jit_version; /* KILN_JIT_VERSION. 0 stands for 1, which is that of Kiln 0.1.0. */
} kiln_plugin;

KILN_API const kiln_plugin kiln_plugin_entry;

#endif
