// Writes the verdicts on certificates.
#pragma once

#include "cli/certs/algorithm_names.h"
#include "cli/certs/judge.h"
#include "cli/job/page.h"

namespace gpusign::certs {

class Descriptions {
 public:
  explicit Descriptions(const Rules& rules) : rules_(rules) {}

  // The object has its number.
  void add_verdict(Page& page, const InputObject& object);

 private:
  void append_identity(const InputObject& object);
  void append_details(const InputObject& object);
  // A member whose value needs no escape, after a comma.
  void append_word(std::string_view name, std::string_view word);

  const Rules& rules_;
  AlgorithmNames algorithms_;
  std::string text_;  // The members between the number and the verdict.
  std::string file_;  // The last object's, which the next member spells.
  std::string file_member_;
  std::string name_;
};

}  // namespace gpusign::certs
