// Names for the OIDs of algorithms that gpusign lacks, some of which look much like its own.
#pragma once

#include <string_view>

namespace gpusign {

// Empty if there is none.
std::string_view name_foreign_oid(std::string_view oid);

}  // namespace gpusign
