// Writes the verdicts on a batch's objects.
#pragma once

#include "cli/certs/algorithm_names.h"
#include "cli/certs/judge.h"
#include "cli/job/page.h"

namespace gpusign::certs {

// The members that need no number are spelt by describe(), which a worker calls before its turn.
class Descriptions {
 public:
  void describe(std::span<const InputObject> objects, const Page& page, const Rules& rules);

  // Writes the verdict on objects[index], once that has its number.
  void add_verdict(Page& page, const InputObject& object, size_t index) const;

 private:
  void append_identity(const InputObject& object, const Rules& rules);
  void append_details(const InputObject& object, const Rules& rules);
  // A member whose value needs no escape, after a comma.
  void append_word(std::string_view name, std::string_view word);

  AlgorithmNames algorithms_;
  std::string text_;
  std::vector<size_t> ends_;
  std::string file_member_;
  std::string name_;
};

}  // namespace gpusign::certs
