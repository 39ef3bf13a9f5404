#pragma once

#include "server/api/extension.h"

namespace gpusym::server {

// Serves until SIGTERM or SIGINT, drains, and returns. It takes the process over: its signals, its
// allocator's settings and its log. Throws if it cannot start.
void Serve(const ServerConfig& config, EngineConfig engine_config, Extension& extension);

}  // namespace gpusym::server
