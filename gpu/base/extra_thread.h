#pragma once

#include <system_error>
#include <thread>
#include <utility>
#include <vector>

namespace gpusign {

// Starts one more thread, for work that its caller takes part in. If the system has none to give,
// as under a container's limit on processes, returns false: the work is then only slower.
template <class Body>
bool try_add_thread(std::vector<std::thread>& threads, Body body) {
  try {
    threads.emplace_back(std::move(body));
    return true;
  } catch (const std::system_error&) {
    return false;
  }
}

}  // namespace gpusign
