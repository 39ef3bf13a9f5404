#include "symbolizer/amd/rocprof/json_tables.h"

#include <algorithm>
#include <utility>

#include "symbolizer/base/text.h"
#include "symbolizer/vendor/called_code.h"

namespace gpusym::amd {
namespace {

// 0 if absent, as in the files of older versions.
uint64_t OptionalNumber(Json record, std::string_view pointer) {
  uint64_t number = 0;
  return record.at_pointer(pointer).get(number) == simdjson::SUCCESS ? number : 0;
}

// "file:///app/copy#offset=12288&size=8064" gives "/app/copy". Code loaded from memory has no file.
std::string_view FileOfUri(std::string_view uri) {
  constexpr std::string_view kScheme = "file://";
  return uri.starts_with(kScheme) ? uri.substr(kScheme.size(), uri.find('#') - kScheme.size()) : "";
}

}  // namespace

std::string ProcessTables::Keep(std::string_view text) {
  stream_.Charge(text.size() + kEntryBytes);
  return std::string(text);
}

bool ProcessTables::Read(const std::string& key, JsonWalker& json) {
  if (key == "agents") {
    json.Records([&](Json agent) {
      const std::string_view name = TextIn(agent, "name");
      if (name.starts_with("gfx")) gpu_of_agent_[OptionalNumber(agent, "/id/handle")] = Keep(name);
    });
  } else if (key == "code_objects") {
    json.Records([&](Json object) {
      objects_[NumberIn(object, "code_object_id")] = {OptionalNumber(object, "/agent_id/handle"),
                                                      OptionalNumber(object, "/load_base"),
                                                      Keep(FileOfUri(TextIn(object, "uri")))};
    });
  } else if (key == "kernel_symbols") {
    json.Records([&](Json record) { AddKernel(record); });
  } else if (key == "strings") {
    ReadStrings(json);
  } else {
    return false;
  }
  return true;
}

void ProcessTables::ReadStrings(JsonWalker& json) {
  json.Members([&](const std::string& key) {
    if (key != "pc_sample_instructions" && key != "pc_sample_comments") return json.Skip();
    std::vector<std::string>& texts = key == "pc_sample_comments" ? comments_ : instructions_;
    json.Records([&](Json record) {
      std::string_view text;
      if (record.get(text) != simdjson::SUCCESS && !record.is_null())
        BadInput("{} holds more than strings", key);
      texts.push_back(Keep(Trim(text)));
    });
  });
}

void ProcessTables::AddKernel(Json record) {
  const uint64_t id = NumberIn(record, "kernel_id");
  if (id == 0) return;  // A placeholder.
  KernelSymbol& symbol = kernels_[id];
  symbol.kernel.symbol = Keep(KernelName(TextIn(record, "kernel_name")));
  symbol.kernel.name = Keep(KernelName(TextIn(record, "formatted_kernel_name")));
  if (symbol.kernel.name.empty()) symbol.kernel.name = symbol.kernel.symbol;
  if (symbol.kernel.name.empty()) symbol.kernel.name = fmt::format("kernel {}", id);
  symbol.code_object = OptionalNumber(record, "/code_object_id");
  symbol.address = OptionalNumber(record, "/kernel_address/handle");
  if (const uint64_t descriptor = OptionalNumber(record, "/kernel_object");
      symbol.address == 0 && descriptor != 0) {
    symbol.address = descriptor + OptionalNumber(record, "/kernel_code_entry_byte_offset");
  }
}

void ProcessTables::ReadDispatches(JsonWalker& json) {
  json.Records([&](Json record) {
    const Json info = Member(record, "dispatch_info");
    if (kernel_of_dispatch_.emplace(NumberIn(info, "dispatch_id"), NumberIn(info, "kernel_id")).second) {
      stream_.Charge(4 * sizeof(uint64_t));
    }
  });
  has_read_dispatches_ = true;
}

uint64_t ProcessTables::KernelOfDispatch(uint64_t dispatch) const {
  const auto found = kernel_of_dispatch_.find(dispatch);
  return found == kernel_of_dispatch_.end() ? 0 : found->second;
}

void ProcessTables::Link() {
  const auto is_like_first = [&](const auto& agent) { return agent.second == gpu_of_agent_.begin()->second; };
  if (!gpu_of_agent_.empty() && std::ranges::all_of(gpu_of_agent_, is_like_first))
    unknown_.gpu = gpu_of_agent_.begin()->second;
  for (auto& [id, symbol] : kernels_) {
    symbol.kernel.gpu = Keep(unknown_.gpu);
    const auto object = objects_.find(symbol.code_object);
    if (object == objects_.end()) continue;
    symbol.kernel.file = Keep(object->second.file);
    if (const auto gpu = gpu_of_agent_.find(object->second.agent); gpu != gpu_of_agent_.end())
      symbol.kernel.gpu = Keep(gpu->second);
    if (symbol.address == 0 || symbol.address < object->second.load_base) continue;
    symbol.entry = symbol.address - object->second.load_base;
    kernel_at_.emplace(CodeAddress{symbol.code_object, *symbol.entry}, id);
  }
}

const SampledKernel& ProcessTables::Place(uint64_t kernel_id, CodeAddress address,
                                          CountedSample& sample) const {
  if (auto before = kernel_at_.upper_bound(address);
      !kernels_.contains(kernel_id) && before != kernel_at_.begin()) {
    if ((--before)->first.code_object == address.code_object) kernel_id = before->second;
  }
  const auto found = kernels_.find(kernel_id);
  // Without the kernel's entry there are no offsets in it, and instructions are told apart by text and line.
  sample.pc = 0;
  if (found == kernels_.end()) return unknown_;
  const KernelSymbol& symbol = found->second;
  if (symbol.entry) {
    const auto next = kernel_at_.upper_bound({symbol.code_object, *symbol.entry});
    const bool is_inside = address.code_object == symbol.code_object && address.offset >= *symbol.entry &&
                           (next == kernel_at_.end() || address < next->first);
    sample.pc = is_inside ? address.offset - *symbol.entry : kOutsideKernel + address.offset % kOutsideKernel;
  }
  return symbol.kernel;
}

void ProcessTables::Name(int64_t index, CountedSample& sample) const {
  if (index < 0) return;
  if (std::cmp_greater_equal(index, instructions_.size())) {
    BadInput("a sample has inst_index {}, but pc_sample_instructions has {} entries", index,
             instructions_.size());
  }
  sample.instruction = instructions_[index];
  if (std::cmp_less(index, comments_.size())) sample.comment = comments_[index];
}

}  // namespace gpusym::amd
