// Reads the <pid>_code_obj_info.json that rocprof-compute writes:
//   {"code_objects": [{"symbols": [{"name", "instructions": [{"name", "comment", "virtual_address"}]}]}]}
#include "symbolizer/amd/json_walker.h"
#include "symbolizer/amd/listing/listing.h"
#include "symbolizer/base/text.h"

namespace gpusym::amd {
namespace {

// Calls `read_symbol` for each symbol of the code object that comes next.
void ForEachSymbol(JsonWalker& json, const std::function<void()>& read_symbol) {
  json.Members([&](const std::string& key) { key == "symbols" ? json.Elements(read_symbol) : json.Skip(); });
}

// Returns its name, which may come after its instructions.
std::string ReadSymbol(JsonWalker& json, const std::function<void()>& read_instructions) {
  std::string name;
  json.Members([&](const std::string& key) {
    if (key == "instructions") return read_instructions();
    if (key != "name") return json.Skip();
    std::string_view text;
    if (json.Record().get(text) == simdjson::SUCCESS) name = text;
  });
  return name;
}

ListedInstruction ReadListedInstruction(Json record) {
  // Offsets count from the start of the ELF file and samples from where it is loaded, but both are taken
  // relative to the kernel's first instruction.
  const bool is_loaded = record["virtual_address"].error() == simdjson::SUCCESS;
  return {NumberIn(record, is_loaded ? "virtual_address" : "code_obj_offset"),
          std::string(Trim(TextIn(record, "name"))), std::string(TextIn(record, "comment"))};
}

struct JsonText {
  JsonText(std::string_view text, const Limits& limits)
      : input{.bytes = text}, stream(input, limits), json(stream) {}
  Input input;
  InputStream stream;
  JsonWalker json;
};

}  // namespace

bool IsJsonListing(std::string_view head) {
  const size_t start = head.find_first_not_of(" \t\r\n\uFEFF");
  const auto has = [&](std::string_view key) { return head.find(key) != head.npos; };
  return start != head.npos && head[start] == '{' && has("\"code_objects\"") && has("\"symbols\"");
}

std::vector<CodeObject> IndexJsonListing(std::string_view file, const Limits& limits) {
  JsonText text(file, limits);
  JsonWalker& json = text.json;
  std::vector<CodeObject> objects;
  const auto read_object = [&] {
    CodeObject object{.has_code = true, .locator = json.offset()};
    ForEachSymbol(json, [&] {
      bool has_code = false;
      std::string name = ReadSymbol(json, [&] {
        json.Records([&](Json record) {
          has_code = true;
          object.has_lines |= !ReadListedInstruction(record).source.empty();
        });
      });
      if (has_code && !name.empty()) object.kernels.push_back(std::move(name));
    });
    if (!object.kernels.empty()) objects.push_back(std::move(object));
  };
  json.Members(
      [&](const std::string& key) { key == "code_objects" ? json.Elements(read_object) : json.Skip(); });
  return objects;
}

ListedFunction ReadJsonFunction(std::string_view object_text, std::string_view name, const Limits& limits) {
  JsonText text(object_text, limits);
  std::optional<uint64_t> wanted;
  ForEachSymbol(text.json, [&] {
    std::optional<uint64_t> instructions;
    const std::string symbol = ReadSymbol(text.json, [&] {
      instructions = text.json.offset();
      text.json.Skip();
    });
    if (symbol == name && !wanted) wanted = instructions;
  });
  ListedFunction function;
  if (!wanted) return function;
  JsonText(object_text.substr(*wanted), limits).json.Records([&](Json record) {
    function.push_back(ReadListedInstruction(record));
  });
  return function;
}

}  // namespace gpusym::amd
