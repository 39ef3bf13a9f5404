// A .debug_line section, which is its own .debug_str too. Every address in it is taken as the kernel's.
#include "symbolizer/base/error.h"
#include "symbolizer/nvidia/binary/line_table.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using gpusym::nvidia::LineTable;
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  LineTable::Source source{.debug_line = bytes, .debug_str = bytes};
  constexpr std::string_view kSetAddress("\0\x09\2", 3);
  for (size_t at = 0; (at = bytes.find(kSetAddress, at)) != std::string_view::npos;) {
    source.anchors[at += kSetAddress.size()] = {};
  }
  try {
    const LineTable table(source);
    for (uint64_t pc = 0; pc < 1024; pc += 16) table.ChainAt(pc);
  } catch (const gpusym::Error&) {
    return 0;
  }
  return 0;
}
