// A cubin, a host file or an archive, through to the source and the producers of every instruction.
#include "tests/nvidia_binary/exercise.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  gpusym::testing::ExerciseCudaFile({reinterpret_cast<const char*>(data), size});
  return 0;
}
