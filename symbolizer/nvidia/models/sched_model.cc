#include "symbolizer/nvidia/models/sched_model.h"

#include <algorithm>

#include "gpusym/v1/annotation.pb.h"
#include "symbolizer/base/containers.h"
#include "symbolizer/base/text.h"
#include "symbolizer/nvidia/mnemonic.h"
#include "symbolizer/nvidia/models/text_table.h"
#include "symbolizer/nvidia/opcodes.h"

namespace gpusym::nvidia {
namespace {

struct ClassAssignment {
  std::vector<std::string> modifiers;
  uint32_t class_id = 0;
};
using AssignmentsByOpcode = StringMap<std::vector<ClassAssignment>>;

// Whatever comes before the first known opcode, or the first word with a number, is a title or a header.
bool StartsAssignments(const TextRow& row) {
  if (row.cells.empty() || row.cells[0].find_first_of("\t,; ") != std::string::npos) return false;
  if (OpcodeNamed(Mnemonic(row.cells[0]).opcode) != nullptr) return true;
  return row.cells.size() > 1 && (WholeNumber<uint32_t>(row.cells[0]) || WholeNumber<uint32_t>(row.cells[1]));
}

AssignmentsByOpcode ReadAssignments(std::string_view text, const std::filesystem::path& file,
                                    Warnings& warnings) {
  std::vector<TextRow> rows = ReadTextTable(text, file, StartsAssignments);
  if (rows.empty())
    BadInput("{}: expected rows of a mnemonic and a class, such as 'FFMA 4'", Printable(file.string()));
  AssignmentsByOpcode assignments;
  for (auto& [line, cells] : rows) {
    cells.resize(2);
    if (WholeNumber<uint32_t>(cells[0])) std::swap(cells[0], cells[1]);
    const std::optional<uint32_t> id = WholeNumber<uint32_t>(cells[1]);
    if (!id || cells[0].empty() || WholeNumber<uint32_t>(cells[0])) {
      BadInput("{}: expected a mnemonic and a class number, such as 'FFMA 4', but found '{}' and '{}'",
               Place(file, line), Shortened(cells[0], 40), Shortened(cells[1], 40));
    }
    Mnemonic mnemonic(cells[0]);
    if (OpcodeNamed(mnemonic.opcode) == nullptr) {
      warnings.Add("{}: '{}' is no known opcode, so the row has no effect", Place(file, line),
                   Shortened(cells[0], 40));
    }
    assignments[mnemonic.opcode].push_back({std::move(mnemonic.modifiers), *id});
  }
  return assignments;
}

class SchedOverlay final : public ModelOverlay {
 public:
  SchedOverlay(SchedTables tables, AssignmentsByOpcode assignments)
      : tables_(std::move(tables)),
        targets_(tables_.TargetsWithClasses()),
        assignments_(std::move(assignments)) {}

  void Apply(std::string_view text, const Gpu* gpu, v1::Annotation& annotation,
             Warnings& warnings) const override {
    const ClassAssignment* const assignment =
        annotation.kind() == "sass" ? Assigned(Mnemonic(text)) : nullptr;
    if (assignment == nullptr) return;
    if (gpu == nullptr && targets_.size() != 1) {
      warnings.Add("the scheduling tables cover {} targets; choose one with --gpu", targets_.size());
      return;
    }
    const std::string& target = gpu != nullptr ? gpu->target : targets_.front();
    const SchedFields fields = tables_.FieldsOf(target, assignment->class_id);
    if (fields.empty()) {
      const bool covered = std::ranges::find(targets_, target) != targets_.end();
      warnings.Add("the scheduling tables have {} for {}",
                   covered ? fmt::format("no class {}", assignment->class_id) : "no classes", target);
      return;
    }
    if (IsLacked(fields)) {
      warnings.Add("the scheduling tables say that {} lacks class {} ({})", target, assignment->class_id,
                   annotation.name());
    }
    auto& attached = *annotation.mutable_compiler_fields();
    for (const auto& [name, value] : fields) attached[name] = value;
    attached["class"] = std::to_string(assignment->class_id);
    attached["target"] = target;
  }

 private:
  // Of the rows whose modifiers the instruction has, the one with the most; of equals, the last.
  const ClassAssignment* Assigned(const Mnemonic& mnemonic) const {
    const auto rows = assignments_.find(mnemonic.opcode);
    if (rows == assignments_.end()) return nullptr;
    const ClassAssignment* best = nullptr;
    for (const ClassAssignment& row : rows->second) {
      if (!std::ranges::all_of(row.modifiers, [&](const std::string& name) { return mnemonic.Has(name); }))
        continue;
      if (best == nullptr || row.modifiers.size() >= best->modifiers.size()) best = &row;
    }
    return best;
  }

  SchedTables tables_;
  std::vector<std::string> targets_;
  AssignmentsByOpcode assignments_;
};

}  // namespace

std::shared_ptr<const ModelOverlay> SchedModel(SchedTables tables, std::string_view classes,
                                               const std::filesystem::path& classes_file,
                                               Warnings& warnings) {
  return std::make_shared<SchedOverlay>(std::move(tables), ReadAssignments(classes, classes_file, warnings));
}

}  // namespace gpusym::nvidia
