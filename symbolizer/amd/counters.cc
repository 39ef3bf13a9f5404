#include "symbolizer/amd/counters.h"

#include <algorithm>
#include <stdexcept>

#include "symbolizer/base/containers.h"
#include "symbolizer/base/table.h"
#include "symbolizer/base/text.h"

namespace gpusym::amd {
namespace {

const Counter* CounterNamed(std::string_view name) {
  static const auto counters = [] {
    std::vector<Counter> all;
    for (const Table table("amd/counters.tsv"); const Table::Row& row : table) {
      all.push_back({row["counter"], row["family"], row["raised_by"]});
    }
    return all;
  }();
  if (name.empty()) return nullptr;
  const auto found = std::ranges::find(counters, name, &Counter::name);
  if (found == counters.end()) throw std::logic_error(fmt::format("{} is not a counter", name));
  return &*found;
}

// Where a wait's numeric operand holds one counter's value.
struct WaitField {
  struct Bits {
    unsigned shift = 0;
    unsigned width = 0;
  };
  IsaSet isas = 0;
  const Counter* counter = nullptr;
  std::vector<Bits> parts;

  uint32_t ValueIn(uint32_t operand) const {
    uint32_t value = 0;
    unsigned filled = 0;
    for (const Bits& part : parts) {
      value |= (operand >> part.shift & ((1U << part.width) - 1)) << filled;
      filled += part.width;
    }
    return value;
  }
};

std::span<const WaitField> FieldsOf(std::string_view mnemonic) {
  static const auto fields = [] {
    StringMap<std::vector<WaitField>, std::string_view> all;
    for (const Table table("amd/waits.tsv"); const Table::Row& row : table) {
      WaitField& field = all[row["mnemonic"]].emplace_back();
      field.isas = row["isas"].empty() ? kAllIsas : IsasNamed(row.Words("isas"));
      field.counter = CounterNamed(row["counter"]);
      for (const std::string_view bits : row.Words("bits")) {
        const std::vector<std::string_view> pair = Split(bits, ':');
        field.parts.push_back(
            {ParseNumber<unsigned>(pair.at(0)).value(), ParseNumber<unsigned>(pair.at(1)).value()});
      }
    }
    return all;
  }();
  const auto found = fields.find(mnemonic);
  return found == fields.end() ? std::span<const WaitField>() : found->second;
}

std::optional<uint32_t> OperandNumber(std::string_view text) {
  text = Trim(text);
  return text.starts_with("0x") ? ParseNumber<uint32_t>(text.substr(2), 16) : ParseNumber<uint32_t>(text);
}

// The N of "vmcnt(N)" or "depctr_va_vdst(N)".
std::optional<uint32_t> NamedValue(std::string_view operands, std::string_view counter) {
  const size_t name = operands.find(counter);
  const size_t open = name == operands.npos ? name : operands.find('(', name);
  if (open == operands.npos) return std::nullopt;
  return OperandNumber(operands.substr(open + 1, operands.find(')', open) - open - 1));
}

}  // namespace

std::span<const Event> AllEvents() {
  static const auto events = [] {
    std::vector<Event> all;
    for (const Table table("amd/events.tsv"); const Table::Row& row : table) {
      Event& event = all.emplace_back();
      event.name = row["event"];
      event.order = row["order"] == "any" ? "" : row["order"];
      event.is_write = row["role"] == "write";
      event.is_expert = row["role"] == "expert";
      for (const Isa isa : Members(kAllIsas))
        event.counters[Index(isa)] = CounterNamed(row[FactsOf(isa).counters]);
    }
    return all;
  }();
  return events;
}

std::vector<CounterWait> WaitsOf(const InstructionText& text, Isa isa) {
  if (!text.base.starts_with("s_wait")) return {};
  const bool names_counters = text.operands.find('(') != std::string_view::npos;
  // "s_waitcnt_vscnt null, 0x0" has its number last.
  const std::optional<uint32_t> number = OperandNumber(text.operands.substr(text.operands.rfind(',') + 1));
  std::vector<CounterWait> waits;
  for (const WaitField& field : FieldsOf(text.base)) {
    if ((field.isas & Only(isa)) == 0) continue;
    std::optional<uint32_t> value;
    if (field.parts.empty()) {
      value = 0;
    } else if (names_counters) {
      value = NamedValue(text.operands, field.counter->name);
      if (!value) continue;
    } else if (number) {
      value = field.ValueIn(*number);
    }
    const bool always_met = value && !field.parts.empty() && *value >= field.ValueIn(UINT32_MAX);
    if (!always_met) waits.push_back({field.counter, value});
  }
  std::ranges::sort(waits, {}, &CounterWait::counter);
  return waits;
}

}  // namespace gpusym::amd
