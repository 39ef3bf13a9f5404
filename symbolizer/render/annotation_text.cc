#include "symbolizer/render/annotation_text.h"

#include <fmt/format.h>

#include <map>

#include "symbolizer/base/text.h"

namespace gpusym {

std::string LatencyText(const v1::Latency& latency) {
  if (latency.min() != latency.max()) return fmt::format("{}-{} cycles", latency.min(), latency.max());
  return fmt::format("{} cycle{}", latency.max(), latency.max() == 1 ? "" : "s");
}

std::string AnnotationText(const v1::Annotation& annotation) {
  std::string text =
      fmt::format("{}  ({})\n", Printable(annotation.name()), annotation.entry().reason_label());
  text += Wrapped(annotation.entry().description(), "  ", 2);
  const auto add = [&](std::string_view heading, const std::string& value) {
    if (!value.empty()) text += Wrapped(value, fmt::format("  {:<10}", heading), 12);
  };
  const v1::Timing& timing = annotation.timing();
  const v1::Latency& latency = timing.latency();
  add("Unit", timing.unit());
  if (timing.has_latency()) {
    add("Latency",
        LatencyText(latency) +
            (latency.min() == latency.max() ? "" : fmt::format(", typically {}", latency.typical())));
  }
  for (const v1::MemoryLevel& level : timing.levels()) add("  " + level.name(), LatencyText(level.latency()));
  if (timing.issue_interval() != 0)
    add("Issue",
        fmt::format("every {} on one scheduler", timing.issue_interval() == 1
                                                     ? "cycle"
                                                     : fmt::format("{} cycles", timing.issue_interval())));
  add("Source", timing.source());
  add("Events", fmt::format("{}", fmt::join(annotation.events(), ", ")));
  add("Counters", fmt::format("{}", fmt::join(annotation.counters(), ", ")));
  std::string fields;
  for (const auto& [name, value] : std::map<std::string, std::string>(annotation.compiler_fields().begin(),
                                                                      annotation.compiler_fields().end())) {
    fields += fmt::format("{}={} ", name, value);
  }
  add("Compiler", fields.empty() ? "" : fields + "(raw values, not cycles)");
  add("Docs", annotation.source_url());
  return text;
}

}  // namespace gpusym
