// What the verbs under `kiln cache` do. Those that return a bool have reported their own failure if it is false.
#pragma once

#include "stores.hpp"

namespace kiln::cli {

// The options of all these verbs. Each reads its own.
struct CacheOptions {
  bool json = false;
  std::string from;
  Filter filter;

  std::string sort = "used";
  bool reverse = false;
  std::size_t limit = SIZE_MAX;

  std::vector<std::string> sources;
  std::string key;
  std::string other_key;
  bool request = false;

  std::string file;
  bool force = false;

  bool repair = false;
  std::string max_size;
  bool dry_run = false;
};

void print_path(const CacheOptions& options);
void print_stats(const CacheOptions& options);
void list_entries(const CacheOptions& options);
void show_entry(const CacheOptions& options);
void diff_entries(const CacheOptions& options);

bool verify(const CacheOptions& options);
void prune(const CacheOptions& options);
void clear(const CacheOptions& options);

bool export_bundle(const CacheOptions& options);
bool import_bundle(const CacheOptions& options);

}  // namespace kiln::cli
