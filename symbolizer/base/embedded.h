// Files compiled into the program by gpusym_embed() in cmake/modules.cmake.
#pragma once

#include <span>
#include <string_view>

namespace gpusym {

struct EmbeddedFile {
  std::string_view name;
  std::string_view bytes;
};
using EmbeddedFiles = std::span<const EmbeddedFile>;

EmbeddedFiles TableFiles();  // tables/**.tsv
EmbeddedFiles WebFiles();    // The bundled page.

// The name must exist.
std::string_view EmbeddedBytes(EmbeddedFiles files, std::string_view name);

}  // namespace gpusym
