#include "cli/command.h"
#include "cli/files.h"
#include "symbolizer/nvidia/models/sched_report.h"

namespace gpusym::cli {
namespace {

struct SchedArguments {
  std::vector<std::string> tables;
  std::string gpu;
  nvidia::SchedQuery query;
  Output output;
};

int RunSched(SchedArguments& arguments) {
  const std::string& format = arguments.output.Format("text", arguments.tables);
  if (!arguments.gpu.empty()) arguments.query.targets = {arguments.gpu};
  Warnings warnings;
  nvidia::SchedTables tables;
  for (const std::string& path : arguments.tables) tables.Read(path, warnings);
  v1::SchedReport report = nvidia::InspectSchedTables(tables, arguments.query);
  for (const std::string& warning : warnings.all()) {
    PrintWarning(warning);
    report.add_warnings(warning);
  }
  arguments.output.WriteBytes(format == "json" ? ToJson(report) + "\n" : nvidia::SchedReportText(report));
  return 0;
}

}  // namespace

Command AddSchedCommand(CLI::App& parent) {
  CLI::App& app = *parent.add_subcommand("sched", "Inspect and compare ptxas scheduling tables");
  const auto arguments = std::make_shared<SchedArguments>();
  app.add_option("TABLE", arguments->tables,
                 "Dependency rules, class descriptors or scoreboard tables, or a folder of them")
      ->required()
      ->type_name("");
  CLI::Option* const gpu =
      app.add_option("--gpu", arguments->gpu, "Show only this target or product")->type_name("NAME");
  app.add_option("--class", arguments->query.classes, "Show every field of this class; repeatable")
      ->allow_extra_args(false)
      ->type_name("N");
  app.add_option("--compare", arguments->query.targets, "Two targets; not needed if the tables hold just two")
      ->expected(2)
      ->allow_extra_args(false)
      ->excludes(gpu)
      ->type_name("TARGET");
  arguments->output.AddFlags(app, {"text", "json"});
  app.footer(R"(Examples:
  gpusym sched dependency_rules_sm_90.tsv dependency_rules_sm_90a.tsv
  gpusym sched tables/ --compare sm_80 sm_89 --format json
  gpusym sched tables/ --gpu h100 --class 561)");
  return {&app, [arguments] { return RunSched(*arguments); }};
}

}  // namespace gpusym::cli
