// What `fix` and `split` say of their changes. Only the reports' source files include this.
#pragma once

#include "lib/report/format/json.hpp"
#include "lib/report/format/text.hpp"
#include "lib/rewrite/log.hpp"

namespace onnxscope {

// Each is empty if there is nothing to say. `all` names every node.
std::string changes_text(const rewrite::Log& log, const Style& style, bool all);
std::string skipped_text(const std::vector<rewrite::Skipped>& skipped, const Style& style, bool all);
std::string conditions_text(const rewrite::Log& log, const Style& style);

Json changes_json(const rewrite::Log& log);

}  // namespace onnxscope
