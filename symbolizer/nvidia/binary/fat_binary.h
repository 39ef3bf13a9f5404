// A fat binary holds one module's code for several targets, as cubins and as PTX.
#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

namespace gpusym::nvidia {

inline constexpr std::string_view kFatMagic = "\x50\xed\x55\xba";

// Adds the entries of the fat binary that `bytes` start with, each with its header, and returns its size. On
// damage it throws, and those before the damage have been added.
size_t AppendFatEntries(std::string_view bytes, std::vector<std::string_view>& entries);

class FatEntry {
 public:
  // `bytes` start with the entry, and may go on beyond it.
  explicit FatEntry(std::string_view bytes);

  bool is_cubin() const;
  uint64_t stored_size() const { return header_.header_size + payload_.size(); }
  uint64_t expanded_size() const;
  // Valid while this and the constructor's bytes live. Throws if it is damaged or over `max_bytes`.
  std::string_view Expand(uint64_t max_bytes);

 private:
  struct Header {
    uint16_t kind;
    uint16_t version;
    uint32_t header_size;
    uint64_t padded_size;
    uint32_t compressed_size;
    uint32_t unused[3];
    uint64_t name_range;
    uint64_t flags;
    uint64_t reserved;
    uint64_t uncompressed_size;
  };
  static_assert(sizeof(Header) == 64);

  Header header_;
  std::string_view payload_;
  std::unique_ptr<char[]> expanded_;
};

}  // namespace gpusym::nvidia
