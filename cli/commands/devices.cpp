// gpusign devices: what this machine can compute on. Having no GPU is an answer, not a failure.
#include <nlohmann/json.hpp>

#include "cli/commands/commands.h"
#include "cli/output/output_file.h"
#include "cli/system/cpu_info.h"
#include "cli/terminal/diagnostics.h"
#include "gpu/api/engine.h"
#include "gpu/base/instruction_set.h"

namespace gpusign {
namespace {

struct Survey {
  std::vector<GpuInfo> gpus;
  std::string no_gpu_reason;
};

Survey survey_gpus() {
  try {
    return {list_gpus(), ""};
  } catch (const EngineError& error) {
    return {{}, error.what()};
  }
}

std::string capability_of(const GpuInfo& gpu) {
  return std::to_string(gpu.major) + '.' + std::to_string(gpu.minor);
}

std::string as_json(const Survey& survey) {
  nlohmann::ordered_json object = {{"cpu",
                                    {{"name", cpu_model()},
                                     {"threads", usable_cores()},
                                     {"instruction_set", name_of(instruction_set_in_use())}}},
                                   {"gpus", nlohmann::ordered_json::array()}};
  for (size_t i = 0; i < survey.gpus.size(); ++i) {
    const GpuInfo& gpu = survey.gpus[i];
    object["gpus"].push_back({{"index", i},
                              {"name", gpu.name},
                              {"compute_capability", capability_of(gpu)},
                              {"multiprocessors", gpu.multiprocessors},
                              {"memory_bytes", gpu.memory_bytes}});
  }
  if (survey.gpus.empty()) object["no_gpu_reason"] = survey.no_gpu_reason;
  return object.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + '\n';
}

std::string as_lines(const Survey& survey) {
  const unsigned cores = usable_cores();
  std::string text = "cpu    " + printable(cpu_model()) + ", " + std::to_string(cores) +
                     (cores == 1 ? " thread, " : " threads, ") +
                     std::string(name_of(instruction_set_in_use())) + '\n';
  for (size_t i = 0; i < survey.gpus.size(); ++i) {
    const GpuInfo& gpu = survey.gpus[i];
    text += "gpu " + std::to_string(i) + "  " + printable(gpu.name) + ", compute capability " +
            capability_of(gpu) + ", " + std::to_string(gpu.multiprocessors) + " multiprocessors, " +
            std::to_string(gpu.memory_bytes >> 20) + " MiB\n";
  }
  if (survey.gpus.empty()) text += "gpu    " + printable(survey.no_gpu_reason) + '\n';
  return text;
}

Exit run_devices(const bool& json, const Context& /*context*/) {
  const Survey survey = survey_gpus();
  print(json ? as_json(survey) : as_lines(survey));
  return Exit::kOk;
}

}  // namespace

void add_devices(Command root) {
  auto [command, json] =
      root.add("devices", "List the CPU and the GPUs", "gpusign devices", run_devices);
  command.flag("--json", "As a JSON object", json);
}

}  // namespace gpusign
