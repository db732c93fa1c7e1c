// A JSON text that is one object, such as a JWK or a token's header. Its copies are all wiped.
#pragma once

#include "formats/json/record.h"
#include "gpu/base/secret.h"

namespace gpusign {

class JsonDocument {
 public:
  explicit JsonDocument(std::string_view text);
  JsonDocument(const JsonDocument&) = delete;
  JsonDocument& operator=(const JsonDocument&) = delete;

  // Why the text is not one object with distinct names.
  [[nodiscard]] const std::optional<Fault>& fault() const { return record_.fault; }

  // A member's JSON text; empty if it is absent.
  [[nodiscard]] std::string_view operator[](std::string_view name) const;
  // A string member's bytes; empty for any other.
  [[nodiscard]] SecretBytes string(std::string_view name) const;
  [[nodiscard]] bool has(std::string_view name, std::string_view value) const;
  // The JSON text of each element of an array member; none for any other.
  [[nodiscard]] std::vector<std::string_view> elements(std::string_view name) const;

 private:
  SecretBytes text_;
  Record record_;
};

}  // namespace gpusign
