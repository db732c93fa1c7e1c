// gpusign algorithms: the names that -a takes, with their sizes and standing.
#include <nlohmann/json.hpp>

#include <iomanip>
#include <sstream>

#include "cli/commands/commands.h"
#include "cli/output/output_file.h"
#include "gpu/api/algorithm.h"

namespace gpusign {
namespace {

std::string as_json_lines() {
  std::string text;
  for (const Algorithm& algorithm : algorithms()) {
    const nlohmann::ordered_json object = {{"alg", algorithm.name},
                                           {"nist_category", algorithm.nist_category},
                                           {"public_key_bytes", algorithm.public_key_bytes},
                                           {"secret_key_bytes", algorithm.secret_key_bytes},
                                           {"max_signature_bytes", algorithm.signature_bytes},
                                           {"oid", algorithm.oids.front()},
                                           {"status", algorithm.status},
                                           {"research", algorithm.research},
                                           {"deterministic", algorithm.features.deterministic},
                                           {"context", algorithm.features.context},
                                           {"external_mu", algorithm.features.external_mu},
                                           {"stateful", algorithm.stateful()}};
    text += object.dump() + '\n';
  }
  return text;
}

std::string as_table() {
  std::ostringstream table;
  const auto row = [&](std::string_view name, std::string_view category, auto public_key,
                       auto secret_key, auto signature, std::string_view status) {
    table << std::left << std::setw(37) << name << std::right << std::setw(8) << category
          << std::setw(12) << public_key << std::setw(13) << secret_key << std::setw(15)
          << signature << "  " << status << '\n';
  };
  row("ALGORITHM", "CATEGORY", "PUBLIC KEY", "PRIVATE KEY", "MAX SIGNATURE", "STATUS");
  for (const Algorithm& algorithm : algorithms()) {
    const int category = algorithm.nist_category;
    row(algorithm.name, category == 0 ? "<1" : std::to_string(category), algorithm.public_key_bytes,
        algorithm.secret_key_bytes, algorithm.signature_bytes, algorithm.status);
  }
  return table.str();
}

Exit run_algorithms(const bool& json, const Context& /*context*/) {
  print(json ? as_json_lines() : as_table());
  return Exit::kOk;
}

}  // namespace

void add_algorithms(Command root) {
  auto [command, json] = root.add("algorithms", "List the algorithms, with sizes in bytes",
                                  "gpusign algorithms --json | jq -r .alg", run_algorithms);
  command.flag("--json", "One JSON object a line", json);
}

}  // namespace gpusign
