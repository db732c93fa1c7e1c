// Makes a verifier write the valid records' messages, a line each, in place of verdicts.
#pragma once

#include "cli/records/handler.h"

namespace gpusign {

std::unique_ptr<Handler> make_payload_filter(std::unique_ptr<Handler> verifier);

}  // namespace gpusign
