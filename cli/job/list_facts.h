// A file set's signers and terms, as a job's summary and report name them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace gpusign {

// Text is empty where the seal says nothing.
struct ListFacts {
  struct Signer {
    std::string fingerprint;
    std::string algorithm;
    std::string name;  // In the keyring, or of its file.
  };

  // "; sealed by alice (d7c10f3a), bob (98ea6e4f); label "tool", serial 3"
  [[nodiscard]] std::string words() const;
  // An object with the report's members.
  [[nodiscard]] std::string json() const;
  // Nothing unless the text is what json() gives.
  static std::optional<ListFacts> from_json(const std::string& text);

  std::vector<Signer> signers;
  std::string label;
  std::optional<uint64_t> serial;
  std::string expires;
  std::vector<std::string> exclusions;
  bool has_modes = false;
  bool follows_links = false;
};

}  // namespace gpusign
