// What the server asks of the operating system for the whole process.
#pragma once

#include "server/runtime/metrics.h"

namespace gpusym::server {

// Suits the allocator and the limit on open files to a long-running server.
void PrepareProcess();

// From here on the first SIGTERM or SIGINT ends WaitForStopSignal, and the second ends the process.
void CatchStopSignals();
void WaitForStopSignal();

// Adds the customary process_* metrics.
void WatchProcess(Metrics& metrics);

}  // namespace gpusym::server
