// Outside known answers, from the folder that GPUSIGN_VECTORS names.
#pragma once

#include <map>

#include "tests/support/batches.h"
#include "tests/support/targets.h"

namespace gpusign::test {

// Strings are their content; any other value is its JSON.
using Row = std::map<std::string, std::string>;

// Empty if the row lacks the field.
ByteString bytes_of(const Row& row, const std::string& field);
std::vector<double> numbers_of(const Row& row, const std::string& field);

// A row's message, its context, and their framing.
struct Framed {
  explicit Framed(const Row& row);
  void add_to(Batch& batch, uint32_t key, Bytes signature = {}) const;

  ByteString message;
  ByteString context;
  Framing framing = Framing::kPure;
};

// Skips if there are no vectors.
class OnVectors : public OnTarget {
 protected:
  void SetUp() override;

  static std::vector<Row> rows(const std::string& path);
  static void process(Batch& batch);
  static void expect_verdicts(const std::vector<Row>& cases);
  // Of the cases that are deterministic, which must be some.
  static void expect_signatures(std::vector<Row> cases);
  static void expect_public_keys(const std::vector<Row>& cases);
};

}  // namespace gpusign::test
