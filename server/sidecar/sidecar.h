// Everything that the server does for Parca and its agents. docs/parca.md describes it.
#pragma once

#include <memory>

#include "server/api/extension.h"

namespace gpusym::server {

std::unique_ptr<Extension> MakeSidecar();

}  // namespace gpusym::server
