// Streams records through a handler and the engine, and writes them in input order.
#pragma once

#include "cli/job/job.h"
#include "cli/records/handler.h"

namespace gpusign {

// `inputs` are the job's own, or parts of them. If the job has several, one with no records
// withholds the output.
void run_records(Job& job, std::span<Input> inputs, const HandlerFactory& make_handler);

}  // namespace gpusign
