// Writes the verdicts on a batch's objects.
#pragma once

#include "cli/certs/judge.h"
#include "cli/job/page.h"

namespace gpusign::certs {

// The members that need no number are spelt by describe(), which a worker calls before its turn.
class Descriptions {
 public:
  void describe(std::span<const InputObject> objects, const Page& page, bool signature_only);

  // Writes the verdict on objects[index], once that has its number.
  void add_verdict(Page& page, const InputObject& object, size_t index) const;

 private:
  std::string text_;
  std::vector<size_t> ends_;
  std::string file_member_;
  std::string name_;
};

}  // namespace gpusign::certs
