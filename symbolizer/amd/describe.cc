#include "symbolizer/amd/describe.h"

#include <fmt/format.h>

#include <algorithm>

#include "gpusym/v1/annotation.pb.h"
#include "symbolizer/amd/amd.h"
#include "symbolizer/amd/classify.h"
#include "symbolizer/base/containers.h"
#include "symbolizer/base/table.h"
#include "symbolizer/base/text.h"

namespace gpusym::amd {
namespace {

// People paste lines of listings, with their comments, and type in either case. Temporal hints are the one
// operand that is written in capitals.
std::string AsAssembly(std::string_view typed) {
  std::string text = Lower(typed.substr(0, std::min(typed.find("//"), typed.find(';'))));
  if (const size_t hint = text.find("th:"); hint != text.npos) {
    const size_t length = text.find(' ', hint) - hint - 3;
    text.replace(hint + 3, length, Upper(text.substr(hint + 3, length)));
  }
  return text;
}

template <typename T>
void AddOnce(std::vector<T>& items, const T& item) {
  if (std::ranges::count(items, item) == 0) items.push_back(item);
}

// " In its name: fma = fused multiply-add; f32 = 32-bit float."
std::string NameSentence(std::string_view base) {
  static const auto meanings = [] {
    StringMap<std::string_view, std::string_view> all;
    for (const Table table("amd/words.tsv"); const Table::Row& row : table) all[row["word"]] = row["meaning"];
    return all;
  }();
  std::vector<std::string> parts;
  for (const std::string_view word : Split(base.substr(std::min(base.find('_'), base.size())), '_')) {
    const auto found = meanings.find(word);
    if (found != meanings.end() && found->second != word)
      AddOnce(parts, fmt::format("{} = {}", word, found->second));
  }
  return parts.empty() ? "" : fmt::format(" In its name: {}.", fmt::join(parts, "; "));
}

// Adds the events and their counters, and returns a sentence about them.
std::string DescribeEvents(const InstructionClass& type, IsaSet isas, bool expert_mode, v1::Annotation& out) {
  std::vector<std::string_view> events;
  std::vector<std::string_view> counters;
  std::vector<std::string> steps;  // One for each change of counters between instruction sets.
  std::vector<std::string_view> previous;
  for (const Isa isa : Members(isas)) {
    std::vector<std::string_view> raised;
    for (const Event* event : type.events) {
      if (event->CounterOn(isa) == nullptr || (event->is_expert && !expert_mode)) continue;
      AddOnce(events, event->name);
      AddOnce(raised, event->CounterOn(isa)->name);
      AddOnce(counters, event->CounterOn(isa)->name);
    }
    if (raised.empty() || raised == previous) continue;
    const std::string since = steps.empty() ? "" : fmt::format("from {} on, ", FactsOf(isa).name);
    steps.push_back(fmt::format("{}{}", since, fmt::join(raised, " and ")));
    previous = raised;
  }
  for (const std::string_view event : events) out.add_events(std::string(event));
  for (const std::string_view counter : counters) out.add_counters(std::string(counter));
  if (steps.empty()) return "";
  const std::string later =
      steps.size() == 1 ? "" : fmt::format(" ({})", fmt::join(steps.begin() + 1, steps.end(), "; "));
  return fmt::format(" It raises {}{} until it is done, so its latency is sampled on a later wait.",
                     steps.front(), later);
}

std::string DescribeWaits(const InstructionText& text, Isa isa, v1::Annotation& out) {
  std::string sentences;
  std::vector<std::string_view> names;
  for (const auto& [counter, at_most] : WaitsOf(text, isa)) {
    names.push_back(counter->name);
    out.add_counters(std::string(counter->name));
    const std::string what = !at_most ? fmt::format("It can wait on {}", counter->name)
                             : *at_most == 0
                                 ? fmt::format("It waits for {} to reach 0", counter->name)
                                 : fmt::format("It waits for {} to be at most {}", counter->name, *at_most);
    sentences += fmt::format(" {}, which counts {}.", what, counter->raised_by);
  }
  if (!names.empty() && !text.operands.empty()) {
    out.mutable_entry()->set_reason_label(fmt::format("Wait for {}", fmt::join(names, " and ")));
  }
  return sentences;
}

void DescribeTiming(const InstructionText& text, const InstructionClass& type, IsaSet isas, v1::Timing& out) {
  out.set_unit(std::string(type.unit));
  IsaSet timed = 0;
  std::vector<uint32_t> weights;
  for (const Isa isa : Members(isas)) {
    if (const std::optional<uint32_t> weight = SchedulingWeight(text, type, isa)) {
      timed |= Only(isa);
      weights.push_back(*weight);
    }
  }
  if (timed == 0) return;
  const Isa typical = Representative(timed);
  out.mutable_latency()->set_min(std::ranges::min(weights));
  out.mutable_latency()->set_typical(*SchedulingWeight(text, type, typical));
  out.mutable_latency()->set_max(std::ranges::max(weights));
  const std::vector<Isa> members = Members(timed);
  const std::string range = members.size() == 1
                                ? ""
                                : fmt::format(", with the range from {} to {}", FactsOf(members.front()).name,
                                              FactsOf(members.back()).name);
  out.set_source(
      fmt::format("LLVM 22's scheduling weight for {} on {}{}: a compiler's assumption, not measured cycles",
                  type.weight.empty() ? "it" : "its class", FactsOf(typical).name, range));
}

std::string SyntaxUrl(const InstructionText& text, const InstructionClass& type, Isa isa) {
  // Later pages divide their sections otherwise.
  const bool has_section = !type.anchor.empty() && isa < Isa::kGfx12;
  const std::string_view anchor = text.base.starts_with("tbuffer_") ? "mtbuf" : type.anchor;
  return fmt::format("https://llvm.org/docs/{}{}", FactsOf(isa).page,
                     has_section ? fmt::format("#{}", anchor) : "");
}

void DescribeUndecoded(v1::Annotation& out) {
  out.set_kind("amdgpu");
  out.set_name(std::string(kUnknownInstruction));
  out.mutable_entry()->set_reason_label("Not decoded");
  out.mutable_entry()->set_description(
      "The sampled address lay in no code object that the profiler knew, as with the runtime's own copy "
      "kernels.");
  out.set_source_label("ROCm PC sampling guide");
  out.set_source_url(
      "https://rocm.docs.amd.com/projects/rocprofiler-sdk/en/latest/how-to/using-pc-sampling.html");
}

}  // namespace

bool DescribeInstructionText(std::string_view text, NameMatch match, const DescribeOptions& options,
                             v1::Annotation& out) {
  if (text == kUnknownInstruction) {
    DescribeUndecoded(out);
    return true;
  }
  // A frame named "exp" is the C library's.
  if (match == NameMatch::kExact && (text == "exp" || text == "export")) return false;
  const std::string typed = match == NameMatch::kForgiving ? AsAssembly(text) : "";
  const InstructionText instruction(match == NameMatch::kForgiving ? typed : text);
  const IsaSet having = IsasWith(instruction.base);
  const InstructionClass* type = having == 0 ? nullptr : Classify(instruction);
  if (type == nullptr) return false;

  IsaSet isas = LikelyIsas(instruction.base);
  if (options.gpu != nullptr) {
    // A GPU that lacks the spelling still has its own counters and weights for the class, if it has the
    // class.
    const Isa stated = IsaOf(*options.gpu);
    const bool has_class = !type->events.empty() && type->events.front()->CounterOn(stated) != nullptr;
    if ((having & Only(stated)) != 0 || (has_class && !type->weight.empty())) isas = Only(stated);
  }
  const Isa isa = Representative(isas);

  out.set_kind("amdgpu");
  out.set_name(std::string(instruction.base));
  out.mutable_entry()->set_reason_label(std::string(type->label));
  std::string description(type->description);
  description += NameSentence(instruction.base);
  description += DescribeEvents(*type, isas, options.expert_mode, out);
  description += DescribeWaits(instruction, isa, out);
  out.mutable_entry()->set_description(description);
  out.set_source_label("LLVM AMDGPU documentation");
  out.set_source_url(SyntaxUrl(instruction, *type, isa));
  DescribeTiming(instruction, *type, isas, *out.mutable_timing());
  return true;
}

}  // namespace gpusym::amd
