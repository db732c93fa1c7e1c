#include "cli/job/list_facts.h"

#include <nlohmann/json.hpp>

#include "cli/terminal/diagnostics.h"

namespace gpusign {

using Json = nlohmann::ordered_json;

std::string ListFacts::words() const {
  constexpr size_t kShownDigits = 8;
  std::string who;
  for (const auto& [fingerprint, algorithm, name] : signers) {
    who += (who.empty() ? "; sealed by " : ", ") + name + " (" +
           fingerprint.substr(0, kShownDigits) + ')';
  }
  std::string terms;
  const auto add = [&](const std::string& term) { terms += (terms.empty() ? "; " : ", ") + term; };
  if (!label.empty()) add("label \"" + label + '"');
  if (serial) add("serial " + std::to_string(*serial));
  if (!expires.empty()) add("expires " + expires);
  for (const std::string& glob : exclusions) add("excludes " + glob);
  if (has_modes) add("modes");
  if (follows_links) add("follows links");
  return printable(who + terms);
}

std::string ListFacts::json() const {
  Json json = {{"signers", Json::array()}};
  for (const auto& [fingerprint, algorithm, name] : signers) {
    json["signers"].push_back({{"key", fingerprint}, {"alg", algorithm}, {"name", name}});
  }
  if (!label.empty()) json["label"] = label;
  if (serial) json["serial"] = *serial;
  if (!expires.empty()) json["expires"] = expires;
  if (!exclusions.empty()) json["exclude"] = exclusions;
  if (has_modes) json["modes"] = true;
  if (follows_links) json["follow_links"] = true;
  return json.dump(-1, ' ', true, Json::error_handler_t::replace);
}

std::optional<ListFacts> ListFacts::from_json(const std::string& text) try {
  const Json json = Json::parse(text);
  ListFacts facts;
  for (const Json& signer : json.at("signers")) {
    facts.signers.push_back({signer.at("key"), signer.at("alg"), signer.at("name")});
  }
  facts.label = json.value("label", "");
  if (json.contains("serial")) facts.serial = json["serial"].get<uint64_t>();
  facts.expires = json.value("expires", "");
  facts.exclusions = json.value("exclude", facts.exclusions);
  facts.has_modes = json.value("modes", false);
  facts.follows_links = json.value("follow_links", false);
  return facts;
} catch (const Json::exception&) {
  return std::nullopt;
}

}  // namespace gpusign
