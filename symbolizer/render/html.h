// The page as one offline file: web/index.html with its script, its style and the data inside.
// Its Content-Security-Policy allows that script and that style by hash, and no request at all.
#pragma once

#include <string>

#include "gpusym/v1/flame_graph.pb.h"
#include "gpusym/v1/report.pb.h"

namespace gpusym {

// Any may be null; the page offers the views that it has data for.
struct PageData {
  const v1::AnnotateResponse* waited = nullptr;  // The flame graph of where warps waited.
  const v1::AnnotateResponse* cause = nullptr;   // The flame graph of what they waited for.
  const v1::ReportResponse* report = nullptr;
  const v1::DiffResponse* diff = nullptr;
};

std::string RenderHtml(const PageData& data);

}  // namespace gpusym
