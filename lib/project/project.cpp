#include "lib/project/project.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "lib/check/version.hpp"
#include "lib/project/model_files.hpp"
#include "lib/project/toml_entry.hpp"
#include "lib/support/error.hpp"
#include "lib/support/strings.hpp"
#include "lib/targets/targets.hpp"

namespace onnxscope {
namespace {

namespace fs = std::filesystem;

constexpr int64_t kFormat = 1;

struct SizeKey {
  std::string_view key;
  std::string_view option;
  std::vector<std::string> ShapeOptions::* texts;
  char separator;
};

constexpr auto kSizeKeys = std::to_array<SizeKey>({{"shapes", "--shape", &ShapeOptions::shapes, ':'},
                                                   {"min_shapes", "--min-shape", &ShapeOptions::min_shapes, ':'},
                                                   {"max_shapes", "--max-shape", &ShapeOptions::max_shapes, ':'},
                                                   {"dims", "--dim", &ShapeOptions::dims, '='},
                                                   {"values", "--value", &ShapeOptions::values, '='},
                                                   {"assume", "--assume", &ShapeOptions::assumptions, 0}});

constexpr std::array kOtherKeys = {"targets",         "runtime_version", "plugins",        "allow_fallback",
                                   "strict",          "min_on_target",   "max_partitions", "max_macs",
                                   "max_params",      "max_memory",      "max_increase",   "keep_interface",
                                   "require_weights", "baseline"};

/// The entries of one table, by key.
class Settings {
 public:
  Settings(const TomlEntry& table, std::vector<std::string> keys) {
    keys.insert(keys.end(), kOtherKeys.begin(), kOtherKeys.end());
    for (const SizeKey& size : kSizeKeys) keys.emplace_back(size.key);
    for (const OptionSpec& option : all_options()) keys.emplace_back(option.name);
    for (const TomlEntry& entry : table.entries()) {
      // An option is in the singular, and may be written so here too.
      auto key = std::ranges::find(keys, entry.key());
      if (key == keys.end()) key = std::ranges::find(keys, entry.key() + 's');
      if (key == keys.end())
        entry.fail(fmt::format("there is no key '{}' here; {}", entry.key(), suggest(entry.key(), keys)));
      if (!entries_.emplace(*key, entry).second) entry.fail(fmt::format("'{}' is given twice", *key));
    }
  }

  const TomlEntry* find(std::string_view key) const {
    const auto found = entries_.find(key);
    return found == entries_.end() ? nullptr : &found->second;
  }

 private:
  std::map<std::string, TomlEntry, std::less<>> entries_;
};

class GroupReader {
 public:
  GroupReader(Project& project, const Settings& defaults, const TomlEntry& table)
      : project_(project), defaults_(defaults), table_(table), own_(table, {"path", "exclude"}) {}

  ModelGroup read() && {
    read_files();
    for (const SizeKey& key : kSizeKeys) read_sizes(key);
    read_targets();
    read_gate();
    if (const TomlEntry* entry = find("baseline"); entry != nullptr && !entry->text().empty()) {
      group_.baseline = beside_file(entry->text());
    }
    return std::move(group_);
  }

 private:
  const TomlEntry* find(std::string_view key) const {
    return own_.find(key) != nullptr ? own_.find(key) : defaults_.find(key);
  }

  std::string beside_file(std::string path) const {
    std::ranges::replace(path, '\\', '/');
    return (project_.path.parent_path() / path).lexically_normal().generic_string();
  }

  void read_files() {
    const TomlEntry* paths = own_.find("path");
    if (paths == nullptr) table_.fail("this [[model]] has no 'path'");
    const auto matches = [&](const TomlEntry& entry) {
      std::vector<std::string> files;
      for (const std::string& pattern : entry.texts()) {
        entry.blame([&] { std::ranges::move(files_matching(beside_file(pattern)), std::back_inserter(files)); });
      }
      return files;
    };
    const TomlEntry* exclusions = own_.find("exclude");
    std::vector<std::string> skipped = exclusions != nullptr ? matches(*exclusions) : std::vector<std::string>();
    for (const std::string& file : matches(*paths)) {
      if (std::ranges::find(skipped, file) == skipped.end()) group_.files.push_back(skipped.emplace_back(file));
    }
    if (group_.files.empty()) paths->fail("this [[model]] is left with no file");
  }

  /// A model's own table replaces the defaults name by name.
  void read_sizes(const SizeKey& key) {
    std::set<std::string> named;
    const auto add = [&](std::string text, size_t line, bool is_replaced = false) {
      group_.size_lines.emplace(std::pair(std::string(key.option), text), line);
      if (!is_replaced) (group_.sizes.*key.texts).push_back(std::move(text));
    };
    for (const TomlEntry* entry : {own_.find(key.key), defaults_.find(key.key)}) {
      if (entry == nullptr) continue;
      if (key.separator == 0 || !entry->is_table()) {
        for (const std::string& text : entry->texts()) add(text, entry->line());
        if (key.separator != 0) return;
        continue;
      }
      for (const TomlEntry& size : entry->entries()) {
        if (size.is_table()) size.fail(fmt::format("put a name with a dot in quotes, as in \"{}.1\"", size.key()));
        add(size.key() + key.separator + size.word_or_list(), size.line(), !named.insert(size.key()).second);
      }
    }
  }

  /// A default is only for the targets that have its option.
  const TomlEntry* target_option(std::string_view key, const auto& is_offered) const {
    const auto offers = [&](const Target& target) { return target.runtime != nullptr && is_offered(*target.runtime); };
    return std::ranges::any_of(group_.targets, offers) ? find(key) : own_.find(key);
  }

  void read_targets() {
    const TomlEntry* entry = find("targets");
    if (entry == nullptr) table_.fail("this [[model]] has no 'targets'; write targets = [] to check none");
    std::vector<std::string> names = entry->texts();
    if (names.empty()) return;
    for (std::string& name : names) {
      if (lower_case(name).ends_with(".json")) project_.target_files.emplace_back(name = beside_file(name));
    }
    // The targets are found again with each further option, so that an error names that option's line.
    TargetOptions options;
    const auto apply = [&](const TomlEntry& cause) {
      cause.blame([&] { group_.targets = find_targets(names, options); });
    };
    apply(*entry);
    for (const OptionSpec& option : all_options()) {
      const auto has_option = [&](const Runtime& runtime) {
        return std::ranges::count(runtime.options, option.name, &OptionSpec::name) > 0;
      };
      const TomlEntry* given = target_option(option.name, has_option);
      if (given == nullptr) continue;
      if (!option.is_flag()) options.choices[std::string(option.name)] = given->text();
      if (option.is_flag() && given->flag()) options.flags.emplace(option.name);
      apply(*given);
    }
    if (const TomlEntry* plugins =
            target_option("plugins", [](const Runtime& runtime) { return runtime.has_plugins; })) {
      options.plugins = plugins->texts();
      apply(*plugins);
    }
    if (const TomlEntry* version = find("runtime_version")) {
      options.runtime_version = version->text();
      apply(*version);
    }
  }

  void read_flag(std::string_view key, bool& flag) const {
    if (const TomlEntry* entry = find(key)) flag = entry->flag();
  }

  template <typename Number>
  void read_number(std::string_view key, std::optional<Number>& number, const auto& parse) const {
    const TomlEntry* entry = find(key);
    if (entry == nullptr) return;
    const std::string word = entry->word();
    entry->blame([&] { number = parse(word); });
  }

  void read_gate() {
    read_flag("allow_fallback", group_.gate.allow_fallback);
    read_flag("strict", group_.gate.strict);
    read_flag("keep_interface", group_.keep_interface);
    read_flag("require_weights", group_.require_weights);
    if (const TomlEntry* entry = find("max_partitions")) group_.gate.max_partitions = entry->count();
    read_number("min_on_target", group_.gate.min_on_target,
                [](const auto& word) { return parse_share_of_whole("min_on_target", word); });
    read_number("max_increase", group_.max_increase,
                [](const auto& word) { return parse_share("max_increase", word); });
    read_number("max_macs", group_.budgets.macs, [](const auto& word) { return parse_quantity(word, false); });
    read_number("max_params", group_.budgets.params, [](const auto& word) { return parse_quantity(word, false); });
    read_number("max_memory", group_.budgets.memory, [](const auto& word) { return parse_quantity(word, true); });
  }

  Project& project_;
  const Settings& defaults_;
  const TomlEntry& table_;
  Settings own_;
  ModelGroup group_;
};

/// First of all, because a later format has keys that this one does not.
void check_format(const toml::table& document, const fs::path& path) {
  const toml::node* format = document.get("format");
  if (format == nullptr) throw InputError(fmt::format("{}:1: it must start with format = {}", path.string(), kFormat));
  if (const TomlEntry entry("format", *format); entry.count() != kFormat) {
    entry.fail(fmt::format("it has format {}, but this onnxscope reads format {}", entry.count(), kFormat));
  }
}

}  // namespace

fs::path find_project_file() {
  fs::path up;
  for (fs::path folder = fs::current_path();; folder = folder.parent_path(), up /= "..") {
    if (fs::exists(folder / kProjectFileName)) return up / kProjectFileName;
    if (!folder.has_relative_path()) break;
  }
  throw InputError(
      fmt::format("there is no {} in this folder or above; `onnxscope init` writes one", kProjectFileName));
}

Project read_project(const fs::path& path) {
  const toml::table document = read_toml(path.string());
  check_format(document, path);
  const Settings defaults(TomlEntry("", document), {"format", "model"});
  const TomlEntry* models = defaults.find("model");
  if (models == nullptr)
    throw InputError(fmt::format("{}: it has no [[model]], so nothing would be checked", path.string()));
  Project project{.path = path};
  for (const TomlEntry& table : models->tables())
    project.groups.push_back(GroupReader(project, defaults, table).read());
  return project;
}

}  // namespace onnxscope
