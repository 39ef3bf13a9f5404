#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace gpusym {

// Undoes gzip, zstd, LZ4 frames or xz piece by piece. Members or frames that follow each other are one
// stream.
class Decompressor {
 public:
  // Null when `bytes` start with none of those formats' magic numbers.
  static std::unique_ptr<Decompressor> For(std::string_view bytes);
  virtual ~Decompressor() = default;

  // Fills `out`, unless the data ends first, and returns the size. Throws on damaged or cut data.
  size_t Read(std::span<char> out);
  // After the end, goes on with more frames of the same format. LZ4 and zstd can, which saves their
  // megabytes of state being made anew. False otherwise.
  bool ContinueWith(std::string_view bytes);

 protected:
  Decompressor(std::string_view format, std::string_view bytes) : format_(format), rest_(bytes) {}

  enum class Progress { kInFrame, kFrameEnded, kDamaged };
  // Advances both ranges by what it read and wrote.
  virtual Progress Step(std::string_view& in, std::span<char>& out) = 0;
  virtual bool CanContinueWith(std::string_view /*bytes*/) const { return false; }

 private:
  std::string_view format_;
  std::string_view rest_;
  bool in_frame_ = true;
};

// Builds a gzip file from pieces, at a level that favours speed.
class GzipWriter {
 public:
  GzipWriter();
  ~GzipWriter();
  void Write(std::string_view bytes) { Deflate(bytes, false); }
  std::string Finish(std::string_view last_bytes = {});

 private:
  void Deflate(std::string_view bytes, bool last);

  struct State;
  std::unique_ptr<State> state_;
  std::string compressed_;
};

inline std::string Gzip(std::string_view bytes) { return GzipWriter().Finish(bytes); }

}  // namespace gpusym
