/* An algorithm's parameter table: what a plugin declares, and what a host reads to call it by name. */
#ifndef KILN_C_PARAMETER_H
#define KILN_C_PARAMETER_H

#include "kiln/c/status.h"

#define KILN_MAX_PARAMETERS 16
#define KILN_MAX_ARITY 4
#define KILN_MAX_SIZE (INT64_C(1) << 48)

typedef enum kiln_role {
  KILN_ROLE_INPUT,   /* a pointer or iterator that is read */
  KILN_ROLE_OUTPUT,  /* a pointer or iterator that is written */
  KILN_ROLE_UPDATE,  /* a pointer or iterator that is read, and written if it can be */
  KILN_ROLE_POINTER, /* plain memory of exactly the parameter's type */
  KILN_ROLE_VALUE,   /* one item: a host value, or the first item of a pointer or iterator */
  KILN_ROLE_OPERATOR,
  KILN_ROLE_SIZE, /* 0 to KILN_MAX_SIZE, given at each launch */
  KILN_ROLE_FLAG  /* an integer that is fixed when the plan is built; 0 if left out */
} kiln_role;

enum {
  KILN_PARAMETER_OPTIONAL = 1,  /* may be left out, in all of a plan's launches or none; an absent size is -1 */
  KILN_PARAMETER_TYPED = 2,     /* the kernel sees the real number type instead of opaque words */
  KILN_PARAMETER_INTEGERS = 4,  /* the argument's items must be integers */
  KILN_PARAMETER_FOLD = 8,      /* an operator that combines two accumulators; see `type` */
  KILN_PARAMETER_ORDERING = 16, /* an operator that sorts: built-in comparisons put NaN above every number */
  KILN_PARAMETER_COUNT = 32, /* an output of counts: a launch is refused if one of its sizes does not fit their type */
  KILN_PARAMETER_UNCHANGED_IN_PLACE = 64, /* see `in_place` */
  KILN_PARAMETER_INDEXED = 128, /* items that kernels reach by indices from data: they get the length, if it is known */
  KILN_PARAMETER_ON_DEVICE = 256, /* a size that the caller may give as a count in the target's memory, with a bound */
  KILN_PARAMETER_AT_MOST = 512, /* an output whose extent is only a bound: it may be shorter, and kernels check that */
  KILN_PARAMETER_SORTED = 1024, /* the caller promises items in ascending order, or in that of the ORDERING operator */
  KILN_PARAMETER_DISTINCT = 2048, /* the caller promises that no two items are equal, as for a scatter's indices */
  KILN_PARAMETER_NUMERIC = 4096, /* an ORDERING that must be KILN_LESS or KILN_GREATER, on numbers or structs of them */
  /* A size whose items may come in any order, if all the parameters of that extent are reordered alike, and if any FOLD
   * commutes. Kiln then gives the plugin views in the order of their memory. */
  KILN_PARAMETER_ANY_ORDER = 8192
};

typedef struct kiln_parameter {
  size_t size;      /* sizeof(kiln_parameter) */
  const char* name; /* a C identifier */
  kiln_role role;
  uint32_t traits; /* KILN_PARAMETER_... */

  /* What items are converted to and from, or what an operator returns (NULL: nothing). It is the name of a scalar type
   * or of another parameter. The name of a fold stands for its accumulator. NULL leaves items as they are. */
  const char* type;

  /* An operator's arguments, named like `type`, with NULL after the last. Absent parameters are skipped. An operator
   * with no result may change its first argument if that names an UPDATE parameter. */
  const char* arguments[KILN_MAX_ARITY];

  /* The number of items, or NULL if the table cannot say. It is a sum of products of SIZE parameters and whole numbers,
   * such as "n", "1", "rows*columns" or "segments+1". It is unknown too if a size in it is absent. */
  const char* extent;

  /* The parameter whose memory this output may share item for item, or NULL. Any other overlap is refused. With
   * KILN_PARAMETER_UNCHANGED_IN_PLACE, the two must also have one type, and neither may go through an operator. */
  const char* in_place;
} kiln_parameter;

/* The name of a role, such as "input", or of one trait, such as "optional". NULL for any other number. */
KILN_API const char* kiln_role_name(int role);
KILN_API const char* kiln_trait_name(uint32_t trait);

#endif
