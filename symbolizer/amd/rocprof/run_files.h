// One run of rocprofv3 writes several CSV files, whose names differ only at the end.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "symbolizer/amd/rocprof/csv_table.h"

namespace gpusym::amd {

enum class CsvKind { kNone, kSamples, kKernelTrace, kAgents };

CsvKind KindOfCsv(std::string_view head);

class RunFiles {
 public:
  // `inputs` are all that were given together with this one, itself included.
  RunFiles(const InputStream& own, std::span<const Input> inputs) : own_(own), inputs_(inputs) {}

  // Reads the run's kernel trace or agents: the file beside this one, else one of the inputs. Returns its
  // name, or nothing if there is none.
  std::optional<std::string> Read(CsvKind kind, const std::function<void(CsvTable&)>& read) const;
  // Where that file would be.
  std::filesystem::path PathOf(CsvKind kind) const;
  bool MayHoldSamples() const;
  // The input that holds the same samples as JSON.
  const Input* JsonTwin() const;

 private:
  std::filesystem::path PathEndingIn(std::string_view ending) const;
  const Input* OnlyInput(CsvKind kind) const;

  const InputStream& own_;
  std::span<const Input> inputs_;
};

}  // namespace gpusym::amd
