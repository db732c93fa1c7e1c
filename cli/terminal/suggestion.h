// What a mistyped word was probably meant to be.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace gpusign {

// " (did you mean 'a' or 'b'?)" with the nearest few of `known`, or nothing if none is near. It
// never repeats `word`.
std::string did_you_mean(std::string_view word, const std::vector<std::string>& known);

}  // namespace gpusign
