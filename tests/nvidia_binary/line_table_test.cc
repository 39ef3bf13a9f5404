#include "symbolizer/nvidia/binary/line_table.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "tests/nvidia_binary/fixtures.h"

namespace gpusym::nvidia {
namespace {

using namespace std::string_literals;

std::string Leb128Bytes(int64_t number) {
  std::string bytes;
  for (; number < -64 || number >= 64; number >>= 7) bytes += static_cast<char>(number | 0x80);
  return bytes + static_cast<char>(number & 0x7F);
}

std::string WithLength(const std::string& bytes) {
  const uint32_t size = bytes.size();
  return std::string(reinterpret_cast<const char*>(&size), sizeof(size)) + bytes;
}

// Writes one unit as ptxas does, with the files /src/a.cu and /b.h.
class LineProgram {
 public:
  void Start(bool is_wanted) {
    program_ += "\0\x09\2"s;
    if (is_wanted) anchors_[4 + header_.size() + program_.size()] = {};
    program_.append(8, '\0');
    line_ = 1;
  }
  void Row(int64_t pc_step, int64_t line, char file = 1, int64_t call_site = 0) {
    const std::string call = "\x90" + Leb128Bytes(call_site) + Leb128Bytes(0);
    program_ += "\0"s + Leb128Bytes(call.size()) + call + "\4" + file + "\2" + Leb128Bytes(pc_step) + "\3" +
                Leb128Bytes(line - std::exchange(line_, line)) + "\1";
  }
  void End() { program_ += "\2\x10\0\1\1"s; }

  LineTable Read(char version = 2) const {
    std::string bytes = WithLength(header_ + program_);
    bytes[4] = version;
    return LineTable({.debug_line = bytes, .debug_str = "inner\0"s, .anchors = anchors_});
  }

 private:
  std::string header_ =
      "\2\0"s + WithLength("\1\1\xfb\x0e\x0a\0\1\1\1\1\0\0\0\1/src\0\0a.cu\0\1\0\0/b.h\0\1\0\0\0"s);
  std::string program_;
  std::map<uint64_t, LineTable::Anchor> anchors_;
  int64_t line_ = 1;
};

std::string ChainText(const LineTable& table, uint64_t pc) {
  std::string text;
  for (const SourceFrame& frame : table.ChainAt(pc))
    text += fmt::format("{}@{}:{} ", frame.function, frame.file, frame.line);
  return text;
}

TEST(LineTable, FollowsCallSitesWithinItsOwnSequence) {
  LineProgram program;
  program.Start(false);
  program.Row(0, 99);
  program.End();
  program.Start(true);
  program.Row(0, 10);
  program.Row(16, 11);
  program.Row(0, 3, 2, 2);
  program.Row(32, 4, 2, 9);  // A call site that does not exist.
  program.End();
  const LineTable table = program.Read();
  EXPECT_EQ(ChainText(table, 0), "@/src/a.cu:10 ");
  EXPECT_EQ(ChainText(table, 32), "@/src/a.cu:11 inner@/b.h:3 ");
  EXPECT_EQ(ChainText(table, 48), "@/b.h:4 ");
  EXPECT_EQ(ChainText(table, 64), "");
  EXPECT_EQ(testing::ErrorOf([&] { program.Read(5); }),
            "the line table has DWARF version 5; 2 to 4 can be read");
}

RC_GTEST_PROP(LineTable, ReadsBackWhatWasWritten, (const std::vector<std::pair<uint8_t, uint32_t>>& rows)) {
  LineProgram program;
  program.Start(true);
  std::map<uint64_t, uint32_t> last_line_at;
  uint64_t pc = 0;
  for (const auto& [slots, line] : rows) {
    program.Row(slots * 16, line);
    last_line_at[pc += slots * 16] = line;
  }
  program.End();
  const LineTable table = program.Read();
  for (const auto& [start, line] : last_line_at) RC_ASSERT(table.ChainAt(start + 15).at(0).line == line);
  RC_ASSERT(table.ChainAt(pc + 16).empty());
}

}  // namespace
}  // namespace gpusym::nvidia
