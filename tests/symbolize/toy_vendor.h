// A vendor whose binaries are text, so that a test shows what each holds. After the line "TOY", each line is
// one code object:  BUILD_ID TARGET KERNEL OPCODE...  with "-" for no ID, and no opcodes if it is stripped.
#pragma once

#include <atomic>

#include "symbolizer/base/text.h"
#include "symbolizer/vendor/vendor.h"

namespace gpusym::testing {

class ToyCode final : public KernelCode {
 public:
  static constexpr size_t kBytes = 10'000;

  explicit ToyCode(std::span<const std::string_view> opcodes) {
    for (const std::string_view opcode : opcodes) code_.push_back({code_.size(), std::string(opcode)});
  }
  std::span<const Instruction> instructions() const override { return code_; }
  const ControlFlow& flow() const override { return flow_; }
  std::vector<SourceFrame> SourceAt(uint64_t) const override { return {}; }
  std::vector<Producer> Producers(uint32_t, std::string_view) const override { return {}; }
  size_t memory_bytes() const override { return kBytes; }

 private:
  std::vector<Instruction> code_;
  ControlFlow flow_;
};

class ToyVendor final : public Vendor {
 public:
  std::vector<CodeObject> IndexBinary(std::string_view file, const Limits&, Warnings&) const override {
    if (!file.starts_with("TOY\n")) return {};
    ++indexed;
    std::vector<CodeObject> objects;
    const std::vector<std::string_view> lines = Split(file, '\n');
    for (size_t i = 1; i < lines.size(); ++i) {
      const std::vector<std::string_view> words = SplitWords(lines[i]);
      if (words.size() < 3) BadInput("line {} is cut short", i);
      objects.push_back({.build_id = std::string(words[0] == "-" ? "" : words[0]),
                         .target = std::string(words[1]),
                         .kernels = {std::string(words[2])},
                         .has_code = words.size() > 3,
                         .locator = i});
    }
    return objects;
  }

  std::shared_ptr<const KernelCode> LoadKernel(std::string_view file, const CodeObject& object,
                                               std::string_view, const LoadOptions&,
                                               Warnings&) const override {
    ++loaded;
    const std::vector<std::string_view> words = SplitWords(Split(file, '\n').at(object.locator));
    if (words.back() == "?") BadInput("its code is damaged");
    return std::make_shared<ToyCode>(std::span(words).subspan(3));
  }

  std::string Opcode(std::string_view text) const override { return std::string(text); }
  std::string_view name() const override { return "toy"; }
  std::string_view instruction_label() const override { return "toy_instruction"; }
  std::string_view stall_label() const override { return "toy_stall"; }
  StallReason ParseStall(std::string_view) const override { return {}; }
  bool has_not_issued_twins() const override { return false; }
  std::span<const Gpu> gpus() const override { return {}; }
  const Gpu* FindGpu(std::string_view) const override { return nullptr; }
  std::vector<std::string> InstructionNames() const override { return {}; }
  std::vector<std::string> StallNames() const override { return {}; }
  bool DescribeInstruction(std::string_view, NameMatch, const DescribeOptions&,
                           v1::Annotation&) const override {
    return false;
  }
  bool DescribeStall(std::string_view, NameMatch, v1::Annotation&) const override { return false; }
  bool CanRun(std::string_view, const Gpu&) const override { return true; }
  std::string_view Family(std::string_view) const override { return ""; }
  std::string_view binary_hint() const override { return ""; }

  mutable std::atomic<int> indexed = 0;
  mutable std::atomic<int> loaded = 0;
};

}  // namespace gpusym::testing
