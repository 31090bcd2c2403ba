/* Where a runtime looks for plugins, and what it finds there. To write a plugin, see kiln/plugin.h. */
#ifndef KILN_C_PLUGINS_H
#define KILN_C_PLUGINS_H

#include "kiln/c/runtime.h"

typedef struct kiln_plugin_list kiln_plugin_list;

/* One file. Its strings are valid until the list is released. */
typedef struct kiln_plugin_info {
  size_t size; /* set to sizeof(kiln_plugin_info) before the call */
  const char* file;
  const char* error;             /* why it cannot be used, or NULL if it is loaded */
  const char* version;           /* "" if there is an error */
  const char* const* algorithms; /* their names, for kiln_runtime_algorithm() */
  size_t algorithm_count;
} kiln_plugin_info;

/* Puts a folder or a file at the front of the search path. An algorithm that is already loaded stays as it is. */
KILN_API kiln_status kiln_runtime_add_plugin_path(kiln_runtime* runtime, const char* path);

/* Loads every plugin on the search path. The list has those, in the order of the search, after any that were loaded by
 * hand. A file that fails is an entry of the list, and no failure of this call. The list may outlive the runtime. */
KILN_API kiln_status kiln_runtime_plugins(kiln_runtime* runtime, const kiln_plugin_list** out);

KILN_API size_t kiln_plugin_list_size(const kiln_plugin_list* list);
KILN_API kiln_status kiln_plugin_list_get(const kiln_plugin_list* list, size_t index, kiln_plugin_info* info);

KILN_API void kiln_plugin_list_retain(const kiln_plugin_list* list);
KILN_API void kiln_plugin_list_release(const kiln_plugin_list* list);

#endif
