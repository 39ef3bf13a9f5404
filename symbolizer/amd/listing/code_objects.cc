#include "symbolizer/amd/listing/code_objects.h"

#include <absl/cleanup/cleanup.h>
#include <gelf.h>

#include <algorithm>
#include <functional>
#include <utility>

#include "symbolizer/amd/isa.h"
#include "symbolizer/base/bytes.h"
#include "symbolizer/base/containers.h"

namespace gpusym::amd {
namespace {

constexpr std::string_view kBundleMagic = "__CLANG_OFFLOAD_BUNDLE__";
constexpr std::string_view kCompressedBundleMagic = "CCOB";

bool IsElf64(std::string_view bytes) {
  return bytes.size() >= sizeof(Elf64_Ehdr) && bytes.starts_with(ELFMAG "\2\1");
}

bool IsCodeObject(std::string_view bytes) {
  return IsElf64(bytes) && LoadAt<Elf64_Ehdr>(bytes, 0, "the ELF header").e_machine == EM_AMDGPU;
}

using SectionVisitor = std::function<void(Elf*, Elf_Scn*, const GElf_Shdr&, std::string_view name)>;

void ForEachSection(std::string_view bytes, const SectionVisitor& visit) {
  [[maybe_unused]] static const unsigned version = elf_version(EV_CURRENT);
  Elf* const elf = elf_memory(const_cast<char*>(bytes.begin()), bytes.size());
  const absl::Cleanup close = [elf] { elf_end(elf); };
  size_t names = 0;
  if (elf == nullptr || elf_getshdrstrndx(elf, &names) != 0) return;
  for (Elf_Scn* section = elf_nextscn(elf, nullptr); section != nullptr;
       section = elf_nextscn(elf, section)) {
    GElf_Shdr header;
    const char* name = gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : nullptr;
    if (name != nullptr) visit(elf, section, header, name);
  }
}

std::string_view HipSection(std::string_view program) {
  std::string_view bundles;
  ForEachSection(program, [&](Elf*, Elf_Scn*, const GElf_Shdr& header, std::string_view name) {
    if (name != ".hip_fatbin" || header.sh_type == SHT_NOBITS) return;
    bundles = Slice(program, header.sh_offset, header.sh_size, "the ELF file");
  });
  return bundles;
}

// A bundle is a count, then {offset, size, length of name, name} for each entry. Returns its size.
size_t ReadBundle(std::string_view bundle, std::vector<std::string_view>& objects) {
  constexpr std::string_view kWhat = "the offload bundle";
  size_t at = kBundleMagic.size();
  const auto next_number = [&] { return LoadAt<uint64_t>(bundle, std::exchange(at, at + 8), kWhat); };
  size_t end = 0;
  for (uint64_t entries = next_number(); entries > 0; --entries) {
    const uint64_t offset = next_number();
    const std::string_view entry = Slice(bundle, offset, next_number(), kWhat);
    const uint64_t name_size = next_number();
    at += Slice(bundle, at, name_size, kWhat).size();
    if (!IsCodeObject(entry)) continue;
    if (offset < end) BadInput("the code objects of the offload bundle overlap at offset {}", offset);
    objects.push_back(entry);
    end = offset + entry.size();
  }
  return std::max(at, end);
}

}  // namespace

std::vector<std::string_view> FindCodeObjects(std::string_view file, Warnings& warnings) {
  if (IsCodeObject(file)) return {file};
  const std::string_view bundles = IsElf64(file) ? HipSection(file) : file;
  if (bundles.starts_with(kCompressedBundleMagic)) {
    warnings.Add(
        "a compressed HIP bundle is not read; unpack it with `llvm-objdump --offloading` and pass the code "
        "object");
  }
  std::vector<std::string_view> objects;
  if (!bundles.starts_with(kBundleMagic)) return objects;
  for (size_t at = 0; at != bundles.npos; at = bundles.find(kBundleMagic, at)) {
    at += ReadBundle(bundles.substr(at), objects);
  }
  return objects;
}

CodeObject DescribeCodeObject(std::string_view bytes) {
  CodeObject object;
  if (const Gpu* gpu = GpuOfElfFlags(LoadAt<Elf64_Ehdr>(bytes, 0, "the ELF header").e_flags))
    object.target = gpu->target;
  StringSet seen;  // Both symbol tables list a kernel.
  size_t name_bytes = 0;
  ForEachSection(bytes, [&](Elf* elf, Elf_Scn* section, const GElf_Shdr& header, std::string_view name) {
    object.has_lines |= name == ".debug_line";
    object.has_code |= name.starts_with(".text") && header.sh_type == SHT_PROGBITS;
    if (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM) return;
    Elf_Data* const symbols = elf_getdata(section, nullptr);
    GElf_Sym symbol;
    for (int index = 0; gelf_getsym(symbols, index, &symbol) != nullptr; ++index) {
      const char* const text = elf_strptr(elf, header.sh_link, symbol.st_name);
      if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF || text == nullptr)
        continue;
      const std::string_view function = text;
      name_bytes += function.size();
      if (name_bytes > 4 * bytes.size()) BadInput("the code object's symbols share their names");
      if (seen.emplace(function).second) object.kernels.emplace_back(function);
    }
  });
  if (object.kernels.empty()) BadInput("the AMD code object names no function; it may be cut short");
  return object;
}

}  // namespace gpusym::amd
