#include "client/cli/arguments.h"

#include <algorithm>
#include <cstdlib>
#include <utility>
#include <vector>

#include "CLI/App.hpp"
#include "CLI/Config.hpp"
#include "CLI/Formatter.hpp"
#include "absl/strings/str_join.h"
#include "client/base/errors.h"
#include "fmt/core.h"

namespace warpkin::cli {
namespace {

constexpr int kHelpColumn = 28;

// CLI11 splits an argument such as "[a,b]" into a list, and an id must stay whole. So arguments
// that end in a bracket get this character behind it, which none can hold, until they are read.
constexpr char kShield = '\0';

// Last first, as CLI11 takes them.
std::vector<std::string> Shielded(int argc, const char* const* argv) {
  std::vector<std::string> arguments;
  for (int i = argc - 1; i > 0; --i) {
    if (arguments.emplace_back(argv[i]).ends_with(']')) arguments.back() += kShield;
  }
  return arguments;
}

void ReadOrThrow(const Flag& flag, const std::string& name, std::string text) {
  std::erase(text, kShield);
  // An unset variable of the shell must not pass for a flag that was left out.
  if (text.empty() && !flag.is_switch) throw CLI::ValidationError(name, "the value is empty");
  if (!flag.choices.empty() && std::ranges::count(flag.choices, text) == 0) {
    throw CLI::ValidationError(
        name, fmt::format("expected one of {}, not '{}'", absl::StrJoin(flag.choices, ", "), text));
  }
  const absl::Status status = flag.read(text);
  if (!status.ok()) throw CLI::ValidationError(name, std::string(status.message()));
}

CLI::Option* AddOption(CLI::App& app, const Flag& flag) {
  const std::string name = flag.names.substr(flag.names.rfind(',') + 1);
  const bool positional = !name.starts_with('-');
  if (flag.is_switch) {
    return app
        .add_flag_callback(
            flag.names, [&flag, name] { ReadOrThrow(flag, name, ""); }, flag.help)
        ->option_text(" ");
  }
  const auto read_all = [&flag, name](const CLI::results_t& texts) {
    if (texts.size() > 1 && !flag.repeated) throw CLI::ValidationError(name, "given twice");
    for (const std::string& text : texts) ReadOrThrow(flag, name, text);
    return true;
  };
  // A repeated option takes one value each time, so that it swallows no positional argument.
  CLI::Option* option = app.add_option(flag.names, read_all, flag.help)->take_all();
  if (flag.repeated && positional) option->expected(1, -1)->allow_extra_args();
  const std::string value =
      flag.choices.empty() ? flag.value_name : absl::StrJoin(flag.choices, "|");
  const char* unnamed = positional ? " " : "VALUE";
  return option->option_text(value.empty() ? unnamed : value);
}

void RequireEither(CLI::Option& option, const CLI::Option* one, const CLI::Option* other) {
  option.check([one, other](const std::string& /*value*/) {
    if (one->count() + other->count() > 0) return std::string();
    return fmt::format("requires {} or {}", one->get_name(), other->get_name());
  });
}

void Declare(CLI::App& app, const Flags& flags) {
  std::vector<std::pair<CLI::Option*, const Flag*>> options;
  for (const Flag& flag : flags.all()) {
    CLI::Option* option = AddOption(app, flag)->required(flag.required);
    if (!flag.group.empty()) option->group(flag.group);
    if (!flag.variable.empty()) {
      option->envname(flag.variable)
          ->description(fmt::format("{} [${}]", flag.help, flag.variable));
    }
    options.emplace_back(option, &flag);
  }
  for (const auto& [option, flag] : options) {
    for (const std::string& other : flag->needs) option->needs(app.get_option(other));
    for (const auto& [one, other] : flag->needs_either) {
      RequireEither(*option, app.get_option(one), app.get_option(other));
    }
    for (const std::string& other : flag->excludes) option->excludes(app.get_option(other));
  }
}

// The arguments that nothing took, in their order.
std::vector<std::string> Strays(const CLI::App& app) {
  std::vector<std::string> strays = app.remaining(/*recurse=*/true);
  std::erase(strays, "--");
  for (std::string& stray : strays) std::erase(stray, kShield);
  return strays;
}

// A command, and the parser that fills it.
struct Declared {
  std::unique_ptr<Command> command;
  std::unique_ptr<Flags> flags;
  CLI::App* parser;
};

Declared DeclareCommand(CLI::App& app, const CommandEntry& entry) {
  Declared declared = {entry.make(), std::make_unique<Flags>(),
                       app.add_subcommand(entry.name, entry.summary)->group(entry.group)};
  declared.command->Declare(*declared.flags);
  Declare(*declared.parser, *declared.flags);
  declared.parser->footer(fmt::format(
      "Examples:\n{}\n'warpkin --help' lists --json, --server and the other common options.",
      declared.flags->examples()));
  return declared;
}

}  // namespace

absl::StatusOr<Invocation> ParseArguments(int argc, const char* const* argv, const Flags& globals) {
  CLI::App app("Exact similarity search over time series.", "warpkin");
  app.set_help_flag("-h,--help", "Show this help");
  app.set_version_flag("--version", "warpkin " WARPKIN_VERSION, "Show the version");
  app.allow_extras()->fallthrough()->require_subcommand(0, 1);
  app.get_formatter()->column_width(kHelpColumn);
  app.get_formatter()->label("SUBCOMMAND", "COMMAND");
  app.get_formatter()->label("Positionals", "Arguments");
  Declare(app, globals);

  std::vector<Declared> commands;
  for (const CommandEntry& entry : AllCommands()) commands.push_back(DeclareCommand(app, entry));
  app.footer(fmt::format("Examples:\n{}\n'warpkin COMMAND --help' describes a command.",
                         globals.examples()));
  const auto chosen = [&commands] {
    return std::ranges::find_if(commands, [](const Declared& c) { return c.parser->parsed(); });
  };

  const auto refuse = [&](const std::string& cause) {
    const std::string verb = chosen() == commands.end() ? "" : chosen()->parser->get_name() + " ";
    return Invalid("{} (see 'warpkin {}--help')", cause, verb);
  };

  try {
    app.parse(Shielded(argc, argv));
  } catch (const CLI::CallForVersion& version) {
    return Invocation{.text = fmt::format("{}\n", version.what())};
  } catch (const CLI::CallForHelp&) {
    return Invocation{.text = app.help()};
  } catch (const CLI::ParseError& error) {
    // A mistyped flag often leaves a required one missing, and is the better thing to name.
    if (Strays(app).empty()) return refuse(error.what());
  }
  const std::vector<std::string> strays = Strays(app);
  const bool has_command = chosen() != commands.end();
  if (strays.empty() ? !has_command : strays[0] == "help") return Invocation{.text = app.help()};
  if (!strays.empty()) {
    const char* word = has_command ? "unexpected argument" : "unknown command";
    return refuse(
        fmt::format("{} '{}'", strays[0].starts_with('-') ? "unknown flag" : word, strays[0]));
  }
  return Invocation{.command = std::move(chosen()->command)};
}

}  // namespace warpkin::cli
