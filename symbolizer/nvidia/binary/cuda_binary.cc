#include "symbolizer/nvidia/binary/cuda_binary.h"

#include "symbolizer/base/bytes.h"
#include "symbolizer/nvidia/binary/cubin.h"
#include "symbolizer/nvidia/binary/cuda_kernel.h"
#include "symbolizer/nvidia/binary/fat_binary.h"

namespace gpusym::nvidia {
namespace {

// CodeObject::locator is the offset of a fat binary's entry, which is never 0, or this.
constexpr uint64_t kWholeFile = 0;
// All of a file's cubins may expand to the binary limit plus this many times the file's size.
constexpr uint64_t kMostExpansion = 32;

CodeObject DescribeCubin(const Cubin& cubin, std::string_view bytes, uint64_t locator) {
  CodeObject object{
      .target = fmt::format("sm_{}", cubin.sm()), .has_lines = cubin.has_lines(), .locator = locator};
  for (const ElfFile::Section* code : cubin.CodeSections()) {
    object.kernels.emplace_back(Cubin::FunctionName(*code));
    if (!cubin.elf().Bytes(code).empty()) object.has_code = true;
  }
  // Stripping changes the bytes that the ID is a hash of.
  if (object.has_code) object.build_id = AgentBuildId(bytes);
  return object;
}

// Reads on past damage, and remembers the first.
class ContainerIndexer {
 public:
  ContainerIndexer(std::string_view file, const Limits& limits) : file_(file), limits_(limits) {}

  std::vector<CodeObject> Run(Warnings& warnings) {
    Attempt("", [&] { FindEntries(); });
    std::vector<CodeObject> objects;
    bool has_cubins = false;
    uint64_t allowance =
        limits_.max_binary_bytes + std::min(kMostExpansion * file_.size(), ~limits_.max_binary_bytes);
    for (const std::string_view bytes : entries_) {
      FatEntry entry(bytes);
      if (!entry.is_cubin()) continue;
      has_cubins = true;
      const uint64_t offset = bytes.begin() - file_.begin();
      Attempt(fmt::format("the sm_{} cubin at offset {}: ", entry.sm(), offset), [&] {
        const uint64_t limit = std::min(allowance, limits_.max_binary_bytes);
        if (entry.expanded_size() <= limit) allowance -= entry.expanded_size();
        const Cubin cubin(entry.Expand(limit));
        CodeObject object = DescribeCubin(cubin, cubin.elf().Unpadded(), offset);
        if (!object.kernels.empty()) objects.push_back(std::move(object));
      });
    }
    if (damage_ && objects.empty()) Fail(damage_->kind(), "{}", damage_->what());
    if (damage_) warnings.Add("some of its cubins were skipped: {}", damage_->what());
    if (!entries_.empty() && !has_cubins) {
      warnings.Add(
          "it holds PTX or other intermediate code, but no cubin; build it with -arch=sm_NN for the GPU");
    }
    return objects;
  }

 private:
  template <typename Action>
  void Attempt(std::string_view place, const Action& action) {
    try {
      action();
    } catch (const Error& error) {
      if (!damage_) damage_.emplace(error.kind(), fmt::format("{}{}", place, error.what()));
    }
  }

  void FindEntries() {
    if (IsFatBinary(file_)) AppendFatEntries(file_, entries_);
    if (IsElf(file_)) FindEntriesInHostFile(file_);
    if (!IsArchive(file_)) return;
    for (const std::string_view member : ArchiveMembers(file_)) {
      if (IsElf(member)) Attempt("a member of the archive: ", [&] { FindEntriesInHostFile(member); });
    }
  }

  void FindEntriesInHostFile(std::string_view bytes) {
    const ElfFile host(bytes);
    // The second holds relocatable device code (-rdc). Once that is linked, the first has what runs.
    const ElfFile::Section* section = host.Find(".nv_fatbin");
    if (section == nullptr) section = host.Find("__nv_relfatbin");
    AppendFatEntries(host.Bytes(section), entries_);
  }

  std::string_view file_;
  const Limits& limits_;
  std::vector<std::string_view> entries_;
  std::optional<Error> damage_;
};

}  // namespace

std::vector<CodeObject> IndexCudaBinary(std::string_view file, const Limits& limits, Warnings& warnings) {
  if (IsCubin(file)) return {DescribeCubin(Cubin(file), file, kWholeFile)};
  return ContainerIndexer(file, limits).Run(warnings);
}

std::shared_ptr<const KernelCode> LoadCudaKernel(std::string_view file, const CodeObject& object,
                                                 std::string_view kernel, const LoadOptions& options,
                                                 Warnings& warnings) {
  if (object.locator == kWholeFile)
    return std::make_shared<CudaKernel>(Cubin(file), kernel, options, warnings);
  FatEntry entry(Slice(file, object.locator, file.size() - object.locator, "the file"));
  return std::make_shared<CudaKernel>(Cubin(entry.Expand(options.limits.max_binary_bytes)), kernel, options,
                                      warnings);
}

}  // namespace gpusym::nvidia
