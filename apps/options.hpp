// Each command's options and help.
#pragma once

#include <functional>

#include "apps/console.hpp"

namespace CLI {
class App;
}

namespace onnxscope {

using Action = std::function<ExitCode()>;

/// Once the app has parsed its arguments, `chosen` runs the command that they name.
void add_commands(CLI::App& app, Console& console, Action& chosen);

}  // namespace onnxscope
