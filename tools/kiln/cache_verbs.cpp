// The command line of `kiln cache`.
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/settings.hpp"
#include "cache.hpp"
#include "verbs.hpp"

namespace kiln::cli {
namespace {

constexpr const char* kFromHelp = "Read this bundle, or the cache in this folder, instead of the cache";
constexpr const char* kKeyHelp = "The start of a key; KEY@TEXT also picks the toolchain that has TEXT in its name";

std::string check_size(const std::string& text) {
  return core::guarded([&] { core::parse_size(text); }) == KILN_OK ? "" : core::recorded_error();
}

// An empty name is usually a shell variable that was not set, and must not come to mean "everything".
std::string check_not_empty(const std::string& text) { return text.empty() ? "it is empty" : ""; }

std::string check_not_negative(const std::string& text) { return text.starts_with('-') ? "it is negative" : ""; }

class CacheVerbs {
 public:
  explicit CacheVerbs(CLI::App& app)
      : cache_(*app.add_subcommand("cache", "Inspect, maintain and ship the cache")->require_subcommand(1)) {}

  void add_inspection() {
    add("path", "Print the cache's folder", print_path);
    add_from(add("stats", "Print the size of the cache, and how much it has helped", print_stats));

    CLI::App& list = add("list", "List entries", list_entries);
    add_from(list);
    add_filter(list);
    list.add_option("--sort", options_->sort, "The order: newest or greatest first, and names from A")
        ->check(CLI::IsMember({"used", "created", "size", "time", "hits", "algorithm", "key"}))
        ->capture_default_str();
    list.add_flag("--reverse", options_->reverse, "Reverse the order");
    list.add_option("--limit", options_->limit, "List only the first so many")->check(check_not_negative);

    CLI::App& show = add("show", "Print an entry's key, source and use of the GPU, or extract it", show_entry);
    show.add_option("KEY", options_->key, kKeyHelp)->required();
    add_sources(show);
    CLI::Option* extract =
        add_file(show, "--extract", "Write the cubin, or whatever else the entry holds, to a new file");
    show.add_flag("--force", options_->force, "Let --extract replace a file")->needs(extract);
    show.add_flag("--request", options_->request, "Print only the recorded call, as JSON")->excludes(extract);

    CLI::App& diff = add("diff", "Say why two entries differ", diff_entries);
    diff.add_option("KEY", options_->key, kKeyHelp)->required();
    diff.add_option("OTHER", options_->other_key, "Likewise")->required();
    add_sources(diff);
  }

  void add_maintenance() {
    CLI::App& check = add("verify", "Check every entry, and fail if any is damaged", verify);
    add_from(check);
    check.add_flag("--repair", options_->repair, "Remove what is damaged, and keep the rest");

    CLI::App& remove = add("prune", "Remove entries by size, age or name", prune);
    CLI::App& which = *remove.add_option_group("Which entries")->require_option();
    add_filter(which);
    which
        .add_option("--max-size", options_->max_size,
                    "Stop once the file is this small; the least recently used go first")
        ->type_name("SIZE")
        ->check(check_size);
    remove.add_flag("--dry-run", options_->dry_run, "List what would go, and remove nothing");

    add("clear", "Remove every entry, and reset the statistics", clear);
  }

  void add_transfer() {
    CLI::App& out = add("export", "Write entries to a bundle", export_bundle);
    add_file(out, "FILE", "The bundle to create")->required();
    add_from(out);
    add_filter(out);
    out.add_flag("--force", options_->force, "Replace FILE if it is a bundle");

    CLI::App& in = add("import", "Copy entries into the cache", import_bundle);
    add_file(in, "FILE", "A bundle, or another cache's folder")->required();
    add_filter(in);
  }

 private:
  template <class Result>
  CLI::App& add(const char* name, const char* help, Result (*action)(const CacheOptions&)) {
    CLI::App& verb = *cache_.add_subcommand(name, help);
    verb.add_flag("--json", options_->json, "Print JSON");
    verb.callback([action, options = options_] {
      try {
        if constexpr (std::is_void_v<Result>) {
          action(*options);
        } else if (!action(*options)) {
          throw CLI::RuntimeError(kFailed);
        }
      } catch (const core::Damage& damage) {
        core::fail(KILN_ERROR_SYSTEM, "found damage: {}\n`kiln cache verify --repair` mends a cache.", damage.what());
      } catch (const core::Refusal& refusal) {
        core::fail(KILN_ERROR_SYSTEM,
                   "{}\nEither the file is damaged, which `kiln cache verify` finds, or this SQLite cannot use it.",
                   refusal.what());
      }
    });
    return verb;
  }

  void add_from(CLI::App& verb) {
    verb.add_option("--from", options_->from, kFromHelp)->type_name("PATH")->check(check_not_empty);
  }

  void add_sources(CLI::App& verb) {
    add_list(verb, "--from", options_->sources, kFromHelp)->delimiter('\0')->type_name("PATH");
  }

  CLI::Option* add_file(CLI::App& verb, const char* name, const char* help) {
    // A shell leaves the tilde in --extract=~/file alone.
    const auto expand = [](const std::string& text) {
      return text.starts_with('~') ? core::user_path(text).string() : text;
    };
    return verb.add_option(name, options_->file, help)->type_name("PATH")->transform(expand)->check(check_not_empty);
  }

  void add_filter(CLI::App& verb) {
    Filter& filter = options_->filter;
    add_list(verb, "--algorithm", filter.algorithms, "Only entries of these algorithms")->check(check_not_empty);
    add_list(verb, "--target", filter.targets, "Only entries for these targets, such as sm_90")->check(check_not_empty);
    add_list(verb, "--kind", filter.kinds, "Only entries of these kinds")
        ->check(CLI::IsMember(std::vector<std::string>(core::Key::kKindNames.begin(), core::Key::kKindNames.end())));
    const std::map<std::string, double> seconds{{"s", 1}, {"m", 60}, {"h", 3600}, {"d", 86400}, {"w", 604800}};
    verb.add_option("--older-than", filter.unused_seconds,
                    "Only entries not used for this long: 90s, 30m, 12h, 7d or 4w")
        ->type_name("AGE")
        ->transform(CLI::AsNumberWithUnit(seconds, CLI::AsNumberWithUnit::UNIT_REQUIRED).description(""))
        ->check(check_not_negative);
  }

  CLI::App& cache_;
  std::shared_ptr<CacheOptions> options_ = std::make_shared<CacheOptions>();
};

}  // namespace

void add_cache_verbs(CLI::App& app) {
  CacheVerbs verbs(app);
  verbs.add_inspection();
  verbs.add_maintenance();
  verbs.add_transfer();
}

}  // namespace kiln::cli
