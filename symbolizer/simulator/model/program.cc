#include "symbolizer/simulator/model/program.h"

#include <algorithm>

#include "symbolizer/base/table.h"
#include "symbolizer/base/text.h"

namespace gpusym::sim {
namespace {

// FP64 this slow is one unit that the whole SM reaches through the texture queue.
constexpr uint32_t kRemoteFp64Interval = 16;
constexpr size_t kMaxMnemonics = 1 << 14;

template <typename Enum, size_t N>
Enum Named(const std::array<std::string_view, N>& names, std::string_view name) {
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) throw std::logic_error(fmt::format("tables/simulator: unknown word '{}'", name));
  return static_cast<Enum>(found - names.begin());
}

// Applies the cells of a families.tsv or mnemonics.tsv row that are not empty.
void ApplyRow(const Table::Row& row, Mnemonic& mnemonic) {
  static constexpr std::array<std::string_view, 18> kActions = {
      "compute",      "branch",      "exit",   "barrier", "fence",        "sleep",
      "counted_wait", "matrix_wait", "commit", "queued",  "async_matrix", "shared",
      "poll_copies",  "load",        "store",  "atomic",  "async_copy",   "bulk_copy"};
  static constexpr std::array<std::string_view, kQueues> kQueueNames = {"lg", "mio", "tex"};
  Op& op = mnemonic.op;
  if (!row["action"].empty()) op.action = Named<Action>(kActions, row["action"]);
  if (!row["queue"].empty()) op.gate = Named<Gate>(kQueueNames, row["queue"]);
  if (!row["stall"].empty()) op.result_stall = Named<Stall>(kStallNames, row["stall"]);
  if (!row["bytes"].empty()) mnemonic.bytes = row.Number("bytes");
  for (const std::string_view trait : row.Words("traits")) {
    mnemonic.is_local |= trait == "local";
    mnemonic.is_shared |= trait == "shared";
    mnemonic.skips_l1 |= trait == "skips_l1";
    mnemonic.reads_constants |= trait == "constant";
    op.reconverges |= trait == "reconverges";
    if (trait == "double_dispatch") op.dispatch_cycles = 1;
  }
}

const Table::Row* FindFamilyRow(std::string_view family) {
  static const Table table("simulator/families.tsv");
  const auto row =
      std::find_if(table.begin(), table.end(), [&](const auto& r) { return r["family"] == family; });
  return row == table.end() ? nullptr : &*row;
}

const Table::Row& FamilyRow(std::string_view family) {
  const Table::Row* row = FindFamilyRow(family);
  return row != nullptr ? *row : *FindFamilyRow("other");
}

void ApplyExceptions(std::string_view text, Mnemonic& mnemonic) {
  struct Exception {
    std::vector<std::string_view> opcodes;
    std::vector<std::string_view> modifiers;
    const Table::Row* row;
  };
  static const Table table("simulator/mnemonics.tsv");
  static const std::vector<Exception> exceptions = [] {
    std::vector<Exception> all;
    for (const Table::Row& row : table) all.push_back({row.Words("opcodes"), row.Words("modifiers"), &row});
    return all;
  }();
  const std::vector<std::string_view> words = Split(text, '.');
  for (const Exception& exception : exceptions) {
    const bool opcode_matches = exception.opcodes.empty()
                                    ? mnemonic.op.uses_load_store_unit()
                                    : std::ranges::count(exception.opcodes, words[0]) > 0;
    if (opcode_matches && (exception.modifiers.empty() ||
                           std::ranges::find_first_of(words, exception.modifiers) != words.end())) {
      ApplyRow(*exception.row, mnemonic);
    }
  }
}

v1::Annotation Bundled(std::string_view text, const Gpu& gpu) {
  v1::Annotation annotation;
  gpu.vendor->DescribeInstruction(text, NameMatch::kForgiving, {.gpu = &gpu}, annotation);
  return annotation;
}

uint16_t CyclesOr(uint32_t stated, double otherwise) {
  return std::clamp<uint32_t>(stated != 0 ? stated : static_cast<uint32_t>(otherwise), 1, UINT16_MAX);
}

std::vector<std::string> Sorted(const StringSet& names) {
  std::vector<std::string> sorted(names.begin(), names.end());
  std::ranges::sort(sorted);
  return sorted;
}

}  // namespace

bool Program::HasBarrier() const {
  return std::ranges::any_of(ops, [](const Op& op) { return op.action == Action::kBarrier; });
}

MnemonicTable::MnemonicTable(const Gpu& gpu, std::span<const ModelOverlay* const> overlays,
                             Warnings& warnings)
    : gpu_(gpu), overlays_(overlays), warnings_(warnings) {
  v1::Timing load;
  for (const std::string& name : gpu.vendor->InstructionNames()) {
    if (gpu.vendor->Family(name) == "global_load") load = Overlaid(name, Bundled(name, gpu));
    if (!load.levels().empty()) break;
  }
  const auto level = [&](std::string_view name, double otherwise) {
    const auto found = std::ranges::find(load.levels(), name, &v1::MemoryLevel::name);
    return CyclesOr(found == load.levels().end() ? 0 : found->latency().typical(), otherwise);
  };
  // A level that nobody has measured is placed by its usual distance from the one before.
  memory_.l1 = level("L1", FamilyRow("global_load").Number("latency"));
  memory_.l2 = level("L2", 7 * memory_.l1);
  memory_.dram = level("DRAM", 2 * memory_.l2);
}

Mnemonic MnemonicTable::Find(std::string_view text) {
  if (text.starts_with('@')) text.remove_prefix(std::min(text.find(' '), text.size() - 1) + 1);
  text = text.substr(0, text.find(' '));
  const auto found = mnemonics_.find(text);
  if (found != mnemonics_.end()) return found->second;
  if (mnemonics_.size() == kMaxMnemonics) {
    Fail(ErrorKind::kTooLarge, "the simulator takes {} distinct mnemonics, far more than real code has",
         kMaxMnemonics);
  }
  return mnemonics_.emplace(text, Describe(text)).first->second;
}

Mnemonic MnemonicTable::Describe(std::string_view text) {
  const v1::Annotation bundled = Bundled(text, gpu_);
  const v1::Timing timing = Overlaid(text, bundled);
  const std::string_view family = gpu_.vendor->Family(text);
  const Table::Row& row = FamilyRow(family);
  Mnemonic mnemonic;
  ApplyRow(row, mnemonic);
  if (const Table::Row* by_unit = FindFamilyRow("unit:" + bundled.timing().unit()))
    ApplyRow(*by_unit, mnemonic);
  if (!text.empty()) ApplyExceptions(text, mnemonic);

  Op& op = mnemonic.op;
  op.unit = UnitIndex(timing.unit());
  op.latency = CyclesOr(timing.latency().typical(), row.Number("latency"));
  op.interval = CyclesOr(timing.issue_interval(), row.Number("interval"));
  op.stall_cycles = row.Number("gap");
  if (family == "fp64" && op.interval >= kRemoteFp64Interval) {
    op.action = Action::kQueued;
    op.gate = kTextureQueue;
    op.result_stall = kShortScoreboard;
  }
  if (!op.is_queued()) op.gate = kQueues + op.unit;

  mnemonic.known = !timing.unit().empty() || !family.empty();
  const std::string opcode = gpu_.vendor->Opcode(text);
  if (!mnemonic.known) {
    unknown_.insert(text.empty() ? "(not decoded)" : std::string(text.substr(0, text.find('.'))));
  } else if (!gpu_.vendor->CanRun(opcode, gpu_)) {
    absent_.insert(opcode);
  }
  return mnemonic;
}

v1::Timing MnemonicTable::Overlaid(std::string_view text, v1::Annotation annotation) const {
  for (const ModelOverlay* overlay : overlays_) overlay->Apply(text, &gpu_, annotation, warnings_);
  return std::move(*annotation.mutable_timing());
}

uint8_t MnemonicTable::UnitIndex(const std::string& name) {
  const auto found = std::ranges::find(units_, name);
  if (found != units_.end()) return found - units_.begin();
  if (name.empty() || units_.size() == kMaxUnits) return 0;
  units_.push_back(name);
  return units_.size() - 1;
}

void MnemonicTable::WarnOfGaps(bool gpu_was_stated) const {
  if (!unknown_.empty()) {
    warnings_.Add("the unit of {} is unknown; counted, and timed as simple arithmetic",
                  Listed(Sorted(unknown_)));
  }
  if (gpu_was_stated && !absent_.empty()) {
    warnings_.Add("{} cannot run {}; simulated all the same", gpu_.name, Listed(Sorted(absent_)));
  }
}

}  // namespace gpusym::sim
