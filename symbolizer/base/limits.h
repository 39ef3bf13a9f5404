#pragma once

#include <cstdint>

namespace gpusym {

// Each limit has a flag of the same name, and a refusal names it.
struct Limits {
  uint64_t max_input_bytes = 256ULL << 20;       // As sent. Streamed formats are limited by record.
  uint64_t max_decompressed_bytes = 2ULL << 30;  // Likewise.
  uint64_t max_record_bytes = 16ULL << 20;       // One line or record of a streamed format.
  uint64_t max_binary_bytes = 2ULL << 30;
  uint32_t max_stack_depth = 16'384;
  uint32_t max_labels = 1'024;  // On one sample.
};

}  // namespace gpusym
