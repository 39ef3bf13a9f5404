#include "symbolizer/nvidia/models/sched_tables.h"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <optional>
#include <set>
#include <utility>

#include "symbolizer/base/file.h"
#include "symbolizer/base/text.h"
#include "symbolizer/nvidia/models/text_table.h"

namespace gpusym::nvidia {
namespace {

enum class SchedKind { kRules, kDescriptors, kScoreboards, kSummary };

constexpr size_t kMostSchedColumns = 64;
constexpr std::array<std::pair<std::string_view, std::string_view>, 10> kLongSpellings = {{
    {"unit", "unit_id"},
    {"rule", "rule_type"},
    {"lat", "latency"},
    {"tput_inv", "throughput_inv"},
    {"bar_lat", "barrier_latency"},
    {"bar_tput", "barrier_throughput"},
    {"rd_lat", "read_latency"},
    {"wr_lat", "write_latency"},
    {"stall", "stall_cycles"},
    {"slots", "issue_slots"},
}};

constexpr std::array<std::string_view, 6> kOptionalNumbers = {"idx",       "triplet_count", "sb_id",
                                                              "threshold", "mask",          "dep_entries"};

std::vector<std::string> ColumnNames(const TextRow& header) {
  std::vector<std::string> names;
  for (const std::string& cell : header.cells) {
    std::string name = Shortened(Lower(cell), 40);
    std::ranges::replace(name, ' ', '_');
    const auto* found =
        std::ranges::find_if(kLongSpellings, [&](const auto& pair) { return pair.first == name; });
    names.emplace_back(found == kLongSpellings.end() ? name : found->second);
  }
  return names;
}

std::optional<SchedKind> KindOf(const TextRow& header) {
  if (header.cells.size() > kMostSchedColumns) return std::nullopt;
  const std::vector<std::string> columns = ColumnNames(header);
  const auto has = [&](std::string_view name) { return std::ranges::find(columns, name) != columns.end(); };
  if (has("unit_id") && has("rule_type")) return SchedKind::kRules;
  if (has("class_id") && has("pipea_hex")) return SchedKind::kDescriptors;
  if (has("sb_id") && has("threshold")) return SchedKind::kScoreboards;
  if (has("sm") && has("dep_entries")) return SchedKind::kSummary;
  return std::nullopt;
}

// Numbers get one spelling, so that equal values compare equal.
std::string CheckedValue(std::string_view column, std::string_view cell, const std::string& place) {
  const bool is_number = column == "class_id" || std::ranges::any_of(kLongSpellings, [&](const auto& pair) {
                           return pair.second == column;
                         });
  const bool is_optional_number = std::ranges::find(kOptionalNumbers, column) != kOptionalNumbers.end();
  if (!is_number && (!is_optional_number || cell.empty())) return Printable(cell);
  const std::optional<int64_t> number = WholeNumber<int64_t>(cell);
  if (!number) BadInput("{}: {} is '{}'; expected a whole number", place, column, Shortened(cell, 40));
  return std::to_string(*number);
}

SchedFields FieldsInRow(const TextRow& row, const std::vector<std::string>& columns,
                        const std::string& place) {
  if (row.cells.size() > columns.size()) {
    BadInput("{}: the row has {} cells, but the header has {}", place, row.cells.size(), columns.size());
  }
  SchedFields fields;
  for (size_t i = 0; i < columns.size(); ++i) {
    std::string value = CheckedValue(columns[i], i < row.cells.size() ? row.cells[i] : "", place);
    if (!columns[i].empty() && !value.empty()) fields[columns[i]] = std::move(value);
  }
  return fields;
}

// False if it replaced other values.
bool AddClass(SchedFields fields, const std::string& id_column, const std::string& place,
              std::map<uint32_t, SchedFields>& classes) {
  const std::optional<uint32_t> id = ParseNumber<uint32_t>(fields[id_column]);
  if (!id) BadInput("{}: {} is not a class number", place, fields[id_column]);
  fields.erase(id_column);
  fields.erase("idx");
  const auto [slot, is_new] = classes.try_emplace(*id, fields);
  return is_new || std::exchange(slot->second, fields) == fields;
}

// The families that share class descriptors, nearest first.
std::vector<std::string> FamiliesOf(std::string_view target) {
  if (target.ends_with('a') || target.ends_with('f')) target.remove_suffix(1);
  const std::optional<int> sm = target.starts_with("sm_") ? ParseNumber<int>(target.substr(3)) : std::nullopt;
  if (!sm) return {};
  if (*sm >= 100) return {fmt::format("sm_{}x", *sm / 10), "sm_10x"};
  return {*sm >= 80 ? "sm_8x" : "sm_7x"};
}

}  // namespace

bool IsLacked(const SchedFields& fields) {
  const auto rule = fields.find("rule_type");
  return rule != fields.end() && rule->second == "4";
}

std::string SchedTargetName(std::string_view text) {
  static const RE2 prefixed(R"((?:^|[^a-z])sm_?(\d{1,2}x|\d{2,3}[af]?)(?:[^0-9a-z]|$))", RE2::Latin1);
  const std::string lower = Lower(text);
  std::string suffix;
  if (RE2::PartialMatch(lower, prefixed, &suffix) || RE2::PartialMatch("sm_" + lower, prefixed, &suffix)) {
    return "sm_" + suffix;
  }
  return Shortened(text, 80);
}

void SchedTables::Read(const std::filesystem::path& path, Warnings& warnings) {
  std::error_code error;
  if (!std::filesystem::is_directory(path, error)) {
    Add(FileBytes(path).view(), path, warnings);
    return;
  }
  std::set<std::filesystem::path> files;
  for (const auto& entry : std::filesystem::directory_iterator(path, error)) {
    if (entry.path().extension() == ".tsv" || entry.path().extension() == ".csv") files.insert(entry.path());
  }
  int tables = 0;
  for (const std::filesystem::path& file : files)
    tables += TryAdd(FileBytes(file).view(), file, warnings) ? 1 : 0;
  if (tables == 0)
    BadInput("{}: {}", Printable(path.string()), error ? error.message() : "holds no scheduling table");
}

void SchedTables::Add(std::string_view text, const std::filesystem::path& file, Warnings& warnings) {
  if (TryAdd(text, file, warnings)) return;
  BadInput(
      "{}: not a ptxas scheduling table; expected a header with unit_id and rule_type (or unit and rule), "
      "with class_id and pipeA_hex, or with sb_id and threshold",
      Printable(file.string()));
}

bool SchedTables::TryAdd(std::string_view text, const std::filesystem::path& file, Warnings& warnings) {
  const std::vector<TextRow> rows =
      ReadTextTable(text, file, [](const TextRow& row) { return KindOf(row).has_value(); });
  const std::optional<SchedKind> kind = rows.empty() ? std::nullopt : KindOf(rows.front());
  if (!kind) return false;
  if (rows.size() == 1) BadInput("{}: the table has a header but no rows", Place(file, rows.front().line));
  const std::vector<std::string> columns = ColumnNames(rows.front());
  const bool has_sm_column = std::ranges::find(columns, "sm") != columns.end();
  const std::string files_target = SchedTargetName(file.stem().string());
  static const RE2 target_form(R"(sm_\d+[afx]?)");
  std::map<std::string, std::vector<SchedFields>> scoreboards;
  for (const TextRow& row : rows) {
    if (row.cells == rows.front().cells) continue;  // The header, which joined files repeat.
    const std::string place = Place(file, row.line);
    SchedFields fields = FieldsInRow(row, columns, place);
    const std::string name = has_sm_column ? SchedTargetName(fields["sm"]) : files_target;
    if (has_sm_column && !RE2::FullMatch(name, target_form)) {
      BadInput("{}: sm is '{}'; expected a target such as sm_90a", place, name);
    }
    fields.erase("sm");
    SchedTarget& target = targets_[name];
    if (kind == SchedKind::kScoreboards) {
      scoreboards[name].push_back(std::move(fields));
    } else if (kind == SchedKind::kSummary) {
      target.summary = std::move(fields);
    } else if (const bool is_rule = kind == SchedKind::kRules;
               !AddClass(std::move(fields), is_rule ? "unit_id" : "class_id", place,
                         is_rule ? target.rules : target.descriptors)) {
      warnings.Add("{} repeats classes of {} with other values; the later rows are used",
                   Printable(file.string()), name);
    }
  }
  for (auto& [name, table] : scoreboards) targets_[name].scoreboards = std::move(table);
  return true;
}

std::vector<std::string> SchedTables::TargetsWithClasses() const {
  std::vector<std::string> with_rules;
  std::vector<std::string> with_descriptors;
  for (const auto& [name, target] : targets_) {
    if (!target.rules.empty()) with_rules.push_back(name);
    if (!target.descriptors.empty()) with_descriptors.push_back(name);
  }
  return with_rules.empty() ? with_descriptors : with_rules;
}

SchedFields SchedTables::FieldsOf(const std::string& target, uint32_t class_id) const {
  SchedFields fields;
  std::vector<std::string> names = FamiliesOf(target);
  names.insert(names.begin(), target);
  for (const std::string& name : names) {
    const auto found = targets_.find(name);
    if (found == targets_.end()) continue;
    for (const auto* classes : {&found->second.rules, &found->second.descriptors}) {
      const auto row = classes->find(class_id);
      if (row != classes->end()) fields.insert(row->second.begin(), row->second.end());
    }
  }
  return fields;
}

}  // namespace gpusym::nvidia
