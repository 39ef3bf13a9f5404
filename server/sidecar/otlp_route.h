#pragma once

#include "server/sidecar/backend.h"

namespace gpusym::server {

// OTLP over HTTP, in protobuf or JSON. Parca takes OTLP only over gRPC, so that is how it goes on.
Route OtlpRoute(Backend& backend, WorkerPool& pool, const ServerConfig& config);

}  // namespace gpusym::server
