// ptxas's scheduling tables, as the operator supplies them. Values stay text: what they mean is not known.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "symbolizer/base/error.h"

namespace gpusym::nvidia {

// By the long spelling of the column's name.
using SchedFields = std::map<std::string, std::string>;

struct SchedTarget {
  std::map<uint32_t, SchedFields> rules;  // By class.
  std::map<uint32_t, SchedFields> descriptors;
  std::vector<SchedFields> scoreboards;
  SchedFields summary;
};

// Whether the target lacks the class that has these fields: its rule_type is 4.
bool IsLacked(const SchedFields& fields);

class SchedTables {
 public:
  // A file, or a folder whose other files are passed over.
  void Read(const std::filesystem::path& path, Warnings& warnings);
  // The header tells the kind of table. The target is in an `sm` column, or else in the file's name.
  void Add(std::string_view text, const std::filesystem::path& file, Warnings& warnings);

  // By "sm_90a", or by a family such as "sm_8x".
  const std::map<std::string, SchedTarget>& targets() const { return targets_; }
  // The targets with dependency rules, or, if there are none, those with class descriptors.
  std::vector<std::string> TargetsWithClasses() const;
  // A class's rule and descriptor, the latter from the target's family if need be. Empty if it has neither.
  SchedFields FieldsOf(const std::string& target, uint32_t class_id) const;

 private:
  // False if the text is no such table.
  bool TryAdd(std::string_view text, const std::filesystem::path& file, Warnings& warnings);

  std::map<std::string, SchedTarget> targets_;
};

// "sm_90a" for "SM90A", "90a" and "dependency_rules_sm_90a.tsv". Other text is returned as it is.
std::string SchedTargetName(std::string_view text);

}  // namespace gpusym::nvidia
