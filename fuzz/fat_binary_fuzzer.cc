// The entries of one fat binary. Its header is supplied, so that every input gets past it.
#include "symbolizer/nvidia/binary/fat_binary.h"
#include "tests/nvidia_binary/exercise.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  std::string_view entries(reinterpret_cast<const char*>(data), size);
  constexpr size_t kHeaderBytes = 16;
  entries.remove_prefix(std::min(size, kHeaderBytes));  // So that whole fat binaries serve as seeds.
  const uint64_t entries_size = entries.size();
  std::string file(gpusym::nvidia::kFatMagic);
  file.append("\1\0\x10\0", 4).append(reinterpret_cast<const char*>(&entries_size), 8).append(entries);
  gpusym::testing::ExerciseCudaFile(file);
  return 0;
}
