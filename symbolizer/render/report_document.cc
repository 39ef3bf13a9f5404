#include "symbolizer/render/report_document.h"

#include <fmt/format.h>

#include <algorithm>

#include "symbolizer/analyse/kernel_facts.h"
#include "symbolizer/analyse/source_line.h"
#include "symbolizer/analyse/wording.h"
#include "symbolizer/base/text.h"
#include "symbolizer/simulator/explain.h"

namespace gpusym {
namespace {

constexpr int kOverviewKernels = 8;
constexpr double kLeastListedShare = 0.02;

// How much is said of one kernel.
struct Depth {
  int findings = 0;  // In full; the others share a line.
  size_t table_rows = 0;
};

// Source code on one line of a table.
std::string Squeezed(std::string_view code) { return fmt::format("{}", fmt::join(SplitWords(code), " ")); }

std::string Gain(double speedup) {
  if (speedup >= 10) return fmt::format("{:.0f}x", speedup);
  return fmt::format("{:.{}f}x", speedup, speedup < 1.2 ? 2 : 1);
}

std::string MainStall(const google::protobuf::Map<std::string, int64_t>& stalls) {
  return stalls.empty() ? "" : Shortened(LargestFirst(stalls).front().first, 24);
}

class KernelSection {
 public:
  KernelSection(const v1::ReportResponse& report, const v1::KernelReport& kernel, Document& document)
      : report_(report), kernel_(kernel), document_(document) {}

  void Write(Depth depth) {
    document_.Heading(KernelTitle(kernel_.name(), 100));
    document_.Line("", Size() + Pace());
    if (depth.table_rows > 0) WriteMix();
    const int in_full = FindingsInFull(depth.findings);
    for (int i = 0; i < in_full; ++i) WriteFinding(i);
    if (depth.table_rows == 0) return;
    document_.Break();
    WriteSmallerFindings(in_full);
    for (const std::string& note : kernel_.notes()) document_.Line("", note);
    if (kernel_.has_simulation()) {
      for (const std::string& line : SimulationLines(kernel_.simulation())) document_.Line("", line);
    }
    WriteLines(depth.table_rows);
    WriteInstructions(depth.table_rows);
  }

 private:
  std::string Share(int64_t samples) const { return Percent(Ratio(samples, kernel_.total())); }
  bool IsWorthListing(int64_t samples) const { return Ratio(samples, kernel_.total()) >= kLeastListedShare; }

  std::string Size() const {
    // Weighted samples have a unit of time, and yet do not measure any.
    std::string text =
        Grouped(kernel_.total()) + (report_.unit() == "count" ? " samples" : " in weighted samples");
    if (report_.kernels_size() > 1) text += fmt::format(" ({} of all)", Percent(kernel_.share()));
    if (!kernel_.gpu().empty()) text += " on " + kernel_.gpu();
    if (kernel_.has_time_ns()) text += "; it ran for " + Duration(kernel_.time_ns());
    return text + ".";
  }

  std::string Pace() const {
    if (kernel_.cycles_per_issue() <= 0) return "";
    return fmt::format(" A warp issues once in {:.1f} cycles.", kernel_.cycles_per_issue());
  }

  void WriteMix() {
    if (!kernel_.stalls().empty())
      document_.Line("Stalls", ShareList(kernel_.stalls(), kernel_.total(), 4, 0.03));
    if (!kernel_.has_issue_utilisation()) return;
    std::string busy = "issue " + Percent(kernel_.issue_utilisation());
    if (!kernel_.pipes().empty()) busy += ", " + ShareList(kernel_.pipes(), 1, 3, 0.1);
    if (kernel_.warps_per_scheduler() > 0) {
      busy += fmt::format("; {:.1f} warps per scheduler", kernel_.warps_per_scheduler());
    }
    document_.Line("Busy (estimated)", busy);
  }

  // A finding far smaller than the first would distract from it.
  int FindingsInFull(int most) const {
    int count = 0;
    while (count < std::min(most, kernel_.findings_size()) &&
           kernel_.findings(count).share() >= kernel_.findings(0).share() / 5) {
      ++count;
    }
    return count;
  }

  void WriteFinding(int index) {
    const v1::Finding& finding = kernel_.findings(index);
    document_.Numbered(index + 1,
                       fmt::format("{} ({}): {} of samples, worth at most {}{}", finding.cause(),
                                   finding.detail(), Percent(finding.share()), Gain(finding.speedup()),
                                   finding.uncertain() ? " (less certain)" : ""));
    document_.Line("", finding.summary());
    WriteSource(finding.line(), finding.source_text());
    for (const v1::LineReport& line : kernel_.lines()) {
      if (line.line() == finding.waiting_line() && line.file() == finding.waiting_file()) {
        WriteSource(line.line(), line.text());
      }
    }
    document_.Line("Evidence", finding.evidence());
    document_.Line("Try", finding.advice());
    document_.Link(finding.url());
  }

  void WriteSource(uint32_t line, std::string_view text) {
    if (!text.empty()) document_.Code(fmt::format("{} | {}", line, Squeezed(text)));
  }

  void WriteSmallerFindings(int first) {
    std::vector<std::string> items;
    for (int i = first; i < kernel_.findings_size(); ++i) {
      const v1::Finding& finding = kernel_.findings(i);
      const std::string place = finding.line() == 0 ? "" : ", " + FileAndLine(finding.file(), finding.line());
      items.push_back(
          fmt::format("{} {} ({}{})", finding.cause(), Percent(finding.share()), finding.detail(), place));
    }
    if (!items.empty()) document_.Line("Smaller", fmt::format("{}.", fmt::join(items, "; ")));
  }

  // Without code no stall moves, and the two columns would be the same.
  std::string Caused(int64_t blamed) const { return kernel_.has_code() ? Share(blamed) : ""; }

  void WriteLines(size_t most) {
    std::vector<Document::Cells> rows;
    for (const v1::LineReport& line : kernel_.lines()) {
      if (rows.size() == most || !IsWorthListing(line.blamed())) break;
      std::string place = FileAndLine(line.file(), line.line());
      if (line.caller_line() != 0) place += " from " + FileAndLine(line.caller_file(), line.caller_line());
      rows.push_back(
          {Caused(line.blamed()), Share(line.total()), place, Shortened(Squeezed(line.text()), 56)});
    }
    document_.Table({{"caused", true}, {"sampled", true}, {"line"}, {"source"}}, rows);
  }

  void WriteInstructions(size_t most) {
    const auto weight = [](const v1::InstructionReport* i) { return std::max(i->total(), i->blamed()); };
    std::vector<const v1::InstructionReport*> hottest;
    for (const v1::InstructionReport& instruction : kernel_.instructions()) {
      if (IsWorthListing(weight(&instruction))) hottest.push_back(&instruction);
    }
    std::ranges::stable_sort(hottest, std::greater(), weight);
    hottest.resize(std::min(hottest.size(), most));
    std::vector<Document::Cells> rows;
    rows.reserve(hottest.size());
    for (const v1::InstructionReport* i : hottest) {
      rows.push_back({Caused(i->blamed()), Share(i->total()),
                      i->has_pc() ? fmt::format("{:#x}", i->pc()) : "",
                      i->text().empty() ? "(no opcode)" : Shortened(i->text(), 32),
                      i->line() == 0 ? "" : FileAndLine(i->file(), i->line()),
                      IsWorthListing(i->total()) ? MainStall(i->stalls()) : ""});
    }
    document_.Table(
        {{"caused", true}, {"sampled", true}, {"pc", true}, {"instruction"}, {"line"}, {"mostly"}}, rows);
  }

  const v1::ReportResponse& report_;
  const v1::KernelReport& kernel_;
  Document& document_;
};

void WriteOverview(const v1::ReportResponse& report, Document& document) {
  std::vector<Document::Cells> rows;
  for (int i = 0; i < std::min(report.kernels_size(), kOverviewKernels); ++i) {
    const v1::KernelReport& kernel = report.kernels(i);
    const std::string cause = kernel.findings().empty() ? ""
                                                        : fmt::format("{} {}", kernel.findings(0).cause(),
                                                                      Percent(kernel.findings(0).share()));
    rows.push_back({kernel.total() == 0 ? "" : Percent(kernel.share()),
                    kernel.has_time_ns() ? Duration(kernel.time_ns()) : "", KernelTitle(kernel.name(), 54),
                    cause});
  }
  document.Table({{"samples", true}, {"time", true}, {"kernel"}, {"main cause"}}, rows);
}

}  // namespace

std::string ReportDocument(const v1::ReportResponse& report, Document::Style style) {
  Document document(style);
  const bool is_text = style == Document::Style::kText;
  const auto sampled =
      std::ranges::count_if(report.kernels(), [](const auto& k) { return !k.instructions().empty(); });
  if (report.kernels_size() > 1 || sampled == 0) WriteOverview(report, document);
  if (report.kernels().empty()) {
    document.Paragraph(
        "The profile has no GPU samples, so there is nothing to review. `gpusym annotate` shows what it "
        "has.");
  } else if (sampled == 0) {
    document.Paragraph(
        "Kernel times do not say what a kernel waits for. Add a profile of PC samples as a second input.");
  }

  const Depth full = is_text ? Depth{2, 3} : Depth{5, kListedInstructions};
  int written = 0;
  for (const v1::KernelReport& kernel : report.kernels()) {
    if (written == (is_text ? 3 : 5) || (written > 0 && kernel.share() < 0.05)) break;
    const bool is_brief = is_text && written > 0;
    if (kernel.instructions().empty() || (is_brief && kernel.findings().empty())) continue;
    KernelSection(report, kernel, document).Write(is_brief ? Depth{1, 0} : full);
    ++written;
  }
  if (report.kernels_size() > 1 && sampled > 0 && (is_text || sampled > written)) {
    document.Paragraph(
        fmt::format("Of {} kernels, --kernel REGEX reviews one in full, and --format json has all.",
                    Grouped(report.kernels_size())));
  }
  return std::move(document).Take();
}

}  // namespace gpusym
