// The members of Algorithm that its Scheme answers.
#include "gpu/kernel/scheme.h"

namespace gpusign {

double Algorithm::cpu_seconds(Operation operation) const { return scheme->cpu_seconds(operation); }

bool Algorithm::has_slow_secret_keys() const { return scheme->recover_public_key != nullptr; }

}  // namespace gpusign
