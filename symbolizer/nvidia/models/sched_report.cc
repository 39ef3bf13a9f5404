#include "symbolizer/nvidia/models/sched_report.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "symbolizer/base/text.h"
#include "symbolizer/nvidia/targets.h"

namespace gpusym::nvidia {
namespace {

using FieldMap = google::protobuf::Map<std::string, std::string>;

// By name, with sm_90 before sm_100.
std::vector<std::string> AllTargetNames(const SchedTables& tables) {
  std::vector<std::string> names;
  for (const auto& [name, target] : tables.targets()) names.push_back(name);
  std::ranges::sort(names, {},
                    [](const std::string& name) { return std::pair(name.starts_with("sm_1"), name); });
  return names;
}

std::string TargetInTables(const SchedTables& tables, const std::string& asked) {
  if (std::string name = SchedTargetName(asked); tables.targets().contains(name)) return name;
  if (const Gpu* gpu = GpuNamed(asked); gpu != nullptr && tables.targets().contains(gpu->target))
    return gpu->target;
  Fail(ErrorKind::kNotFound, "the tables have no target '{}'; they have {}", Shortened(asked, 60),
       Listed(AllTargetNames(tables), 20));
}

v1::SchedTarget Summarise(const std::string& name, const SchedTarget& target) {
  v1::SchedTarget summary;
  summary.set_name(name);
  summary.set_rules(target.rules.size());
  summary.set_descriptors(target.descriptors.size());
  for (const auto& [id, fields] : target.rules) {
    if (IsLacked(fields)) summary.add_lacks(id);
  }
  for (const SchedFields& row : target.scoreboards)
    summary.add_scoreboards()->mutable_fields()->insert(row.begin(), row.end());
  summary.mutable_summary()->insert(target.summary.begin(), target.summary.end());
  return summary;
}

void ShowClass(const SchedTables& tables, const std::vector<std::string>& names, uint32_t id,
               v1::SchedReport& report) {
  const int before = report.classes_size();
  for (const std::string& name : names) {
    const SchedTarget& target = tables.targets().at(name);
    const SchedFields fields = tables.FieldsOf(name, id);
    if (fields.empty() || (target.rules.empty() && target.descriptors.empty())) continue;
    v1::SchedClass& shown = *report.add_classes();
    shown.set_target(name);
    shown.set_id(id);
    shown.set_lacked(IsLacked(fields));
    shown.mutable_fields()->insert(fields.begin(), fields.end());
  }
  if (report.classes_size() == before) Fail(ErrorKind::kNotFound, "no class {} in {}", id, Listed(names, 20));
}

v1::SchedComparison Compare(const SchedTables& tables, const std::string& first, const std::string& second) {
  const auto classes_of = [&](const std::string& name) -> const std::map<uint32_t, SchedFields>& {
    const SchedTarget& target = tables.targets().at(name);
    return target.rules.empty() ? target.descriptors : target.rules;
  };
  v1::SchedComparison comparison;
  comparison.set_first(first);
  comparison.set_second(second);
  for (const auto& [id, left] : classes_of(first)) {
    const auto found = classes_of(second).find(id);
    if (found == classes_of(second).end()) continue;
    const SchedFields& right = found->second;
    comparison.set_compared(comparison.compared() + 1);
    v1::SchedDifference difference;
    for (const auto& [name, value] : left) {
      const auto other = right.find(name);
      if (other == right.end() || other->second == value) continue;
      (*difference.mutable_first())[name] = value;
      (*difference.mutable_second())[name] = other->second;
    }
    if (difference.first().empty()) continue;
    difference.set_id(id);
    if (IsLacked(left) != IsLacked(right)) difference.set_lacked_by(IsLacked(left) ? first : second);
    *comparison.add_differences() = std::move(difference);
  }
  comparison.set_only_in_first(classes_of(first).size() - comparison.compared());
  comparison.set_only_in_second(classes_of(second).size() - comparison.compared());
  return comparison;
}

SchedFields ByName(const FieldMap& fields) { return {fields.begin(), fields.end()}; }

std::string OneLine(const FieldMap& fields) {
  std::vector<std::string> parts;
  for (const auto& [name, value] : ByName(fields)) parts.push_back(fmt::format("{} {}", name, value));
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string TargetText(const v1::SchedTarget& target) {
  std::vector<std::string> held;
  if (target.rules() > 0) held.push_back(fmt::format("{} dependency rules", target.rules()));
  if (target.descriptors() > 0) held.push_back(fmt::format("{} class descriptors", target.descriptors()));
  if (target.scoreboards_size() > 0)
    held.push_back(fmt::format("{} scoreboard rows", target.scoreboards_size()));
  if (held.empty()) held.emplace_back("only a summary");
  std::string text = fmt::format("{}: {}\n", target.name(), fmt::join(held, ", "));
  if (target.lacks_size() > 0) {
    text += fmt::format("  lacks {} classes (rule 4): {}\n", target.lacks_size(),
                        fmt::join(target.lacks(), ", "));
  } else if (target.rules() > 0) {
    text += "  lacks no class\n";
  }
  if (!target.summary().empty()) text += fmt::format("  summary: {}\n", OneLine(target.summary()));
  for (const v1::SchedScoreboard& row : target.scoreboards())
    text += fmt::format("  scoreboard: {}\n", OneLine(row.fields()));
  return text;
}

std::string ClassText(const v1::SchedClass& shown) {
  std::string text =
      fmt::format("class {} on {}{}\n", shown.id(), shown.target(), shown.lacked() ? ", which lacks it" : "");
  for (const auto& [name, value] : ByName(shown.fields())) text += fmt::format("  {:<20} {}\n", name, value);
  return text;
}

std::string ComparisonText(const v1::SchedComparison& comparison) {
  std::string text =
      fmt::format("\n{} against {}: {} of the {} classes that both list differ\n", comparison.first(),
                  comparison.second(), comparison.differences_size(), comparison.compared());
  for (const v1::SchedDifference& difference : comparison.differences()) {
    std::vector<std::string> changes;
    for (const auto& [name, value] : ByName(difference.first())) {
      changes.push_back(fmt::format("{} {} -> {}", name, value, difference.second().at(name)));
    }
    // The other fields of a class that is lacked are placeholders.
    if (!difference.lacked_by().empty()) changes = {difference.lacked_by() + " lacks it"};
    text += fmt::format("  class {}: {}\n", difference.id(), fmt::join(changes, ", "));
  }
  if (comparison.only_in_first() + comparison.only_in_second() > 0) {
    text +=
        fmt::format("  not compared: {} listed only for {}, and {} only for {}\n", comparison.only_in_first(),
                    comparison.first(), comparison.only_in_second(), comparison.second());
  }
  return text;
}

}  // namespace

v1::SchedReport InspectSchedTables(const SchedTables& tables, const SchedQuery& query) {
  std::vector<std::string> names;
  names.reserve(query.targets.size());
  for (const std::string& asked : query.targets) names.push_back(TargetInTables(tables, asked));
  if (names.empty()) names = AllTargetNames(tables);

  v1::SchedReport report;
  for (const std::string& name : names) *report.add_targets() = Summarise(name, tables.targets().at(name));
  for (const uint32_t id : query.classes) ShowClass(tables, names, id, report);
  if (!query.classes.empty()) return report;

  const std::vector<std::string> with_classes = tables.TargetsWithClasses();
  const std::set<std::string> comparable(with_classes.begin(), with_classes.end());
  std::erase_if(names, [&](const std::string& name) { return !comparable.contains(name); });
  if (names.size() == 2) {
    *report.mutable_comparison() = Compare(tables, names[0], names[1]);
  } else if (query.targets.size() == 2) {
    Fail(ErrorKind::kNotFound, "a comparison needs the dependency rules of both targets");
  }
  return report;
}

std::string SchedReportText(const v1::SchedReport& report) {
  std::string text;
  for (const v1::SchedClass& shown : report.classes()) text += ClassText(shown);
  if (report.classes().empty()) {
    for (const v1::SchedTarget& target : report.targets()) text += TargetText(target);
  }
  if (report.has_comparison()) text += ComparisonText(report.comparison());
  return text + "\nValues are the compiler's own. They are not cycles.\n";
}

}  // namespace gpusym::nvidia
