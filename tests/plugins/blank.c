/* An entry that a test fills in before the loader reads it. */
_Alignas(16) char kiln_plugin_entry[256];
