#include "cli/serve_settings.h"

#include "cli/command.h"
#include "cli/config/config_file.h"
#include "server/runtime/duration.h"
#include "symbolizer/base/text.h"

namespace gpusym::cli {
namespace {

using std::chrono::milliseconds;

milliseconds DurationOfFlag(const std::string& flag, const std::string& text) {
  if (const std::optional<milliseconds> duration = server::ParseDuration(text)) return *duration;
  throw CLI::ValidationError(flag,
                             fmt::format("\"{}\" is not a duration such as 500ms, 30s, 15m, 2h or 7d", text));
}

struct FlagAdder {
  CLI::Option* operator()(bool* target) const { return app.add_flag(flag.name, *target, flag.help); }
  CLI::Option* operator()(uint32_t* target) const {
    return app.add_option(flag.name, *target, flag.help)->type_name("N")->capture_default_str();
  }
  CLI::Option* operator()(uint64_t* target) const { return AddSize(app, flag.name, *target, flag.help); }
  CLI::Option* operator()(milliseconds* target) const {
    const auto store = [name = flag.name, target](const std::string& text) {
      *target = DurationOfFlag(name, text);
    };
    return app.add_option_function<std::string>(flag.name, store, flag.help)
        ->type_name("TIME")
        ->default_str(server::DurationText(*target));
  }
  CLI::Option* operator()(std::string* target) const {
    return app.add_option(flag.name, *target, flag.help)->type_name(flag.value_name)->capture_default_str();
  }
  CLI::Option* operator()(std::vector<std::string>* target) const {
    return app.add_option(flag.name, *target, flag.help)->type_name(flag.value_name)->allow_extra_args(false);
  }

  CLI::App& app;
  const server::Flag& flag;
};

// `source` is named in the error.
void SetOption(CLI::Option& option, const std::vector<std::string>& values, std::string_view source) {
  try {
    option.add_result(values);
    option.run_callback();
  } catch (const CLI::Error& error) {
    Fail(ErrorKind::kBadUsage, "{}: {}", source, error.what());
  }
}

void ApplyEnvironment(CLI::App& app) {
  for (CLI::Option* option : app.get_options()) {
    if (!option->get_configurable() || option->count() > 0) continue;
    std::string variable = "GPUSYM_" + Upper(option->get_single_name());
    std::ranges::replace(variable, '-', '_');
    const char* const value = std::getenv(variable.c_str());
    if (value == nullptr || *value == '\0') continue;
    const bool repeatable = option->get_expected_max() > 1;
    std::vector<std::string> values;
    for (const std::string_view item : Split(value, repeatable ? ',' : '\0')) values.emplace_back(Trim(item));
    SetOption(*option, values, "$" + variable);
  }
}

void ApplyConfigFile(CLI::App& app, const std::string& file) {
  for (const auto& [key, values] : ReadConfigFile(file)) {
    std::string name = "--" + key;
    std::ranges::replace(name, '_', '-');
    CLI::Option* const option = app.get_option_no_throw(name);
    if (option == nullptr || !option->get_configurable() || name == "--config") {
      Fail(ErrorKind::kBadUsage,
           "{}: \"{}\" is not a setting; write the flags of `gpusym serve` as `name = value`", file,
           Shortened(key, 60));
    }
    if (option->count() == 0 && !values.empty()) SetOption(*option, values, file);
  }
}

}  // namespace

void AddServerFlags(CLI::App& app, const std::vector<server::Flag>& flags, const std::string& group) {
  for (const server::Flag& flag : flags) std::visit(FlagAdder{app, flag}, flag.target)->group(group);
}

void ApplyEnvironmentAndConfigFile(CLI::App& app) {
  ApplyEnvironment(app);
  if (const CLI::Option* config = app.get_option("--config"); config->count() > 0) {
    ApplyConfigFile(app, config->results().front());
  }
}

}  // namespace gpusym::cli
