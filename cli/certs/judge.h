// Gives each certificate of a batch its verdict. Every worker has a judge of its own.
#pragma once

#include "cli/certs/trust_store.h"

namespace gpusign::certs {

// What is known of the path that a verdict rests on, sound or not.
struct PathFacts {
  bool exists = false;  // Signatures lead to the certificate from an anchor.
  bool is_post_quantum = false;
  Revocation revocation;
  std::vector<const KeptCertificate*> issuers;  // Up to the anchor. Only if details are shown.
};

// A certificate of the input, or something in its place.
struct InputObject : Failure {
  enum Kind : uint8_t { kUnread, kCertificate, kCrl, kSilent };  // The last gets no verdict.

  // Where it is among the inputs.
  struct Place {
    std::optional<uint64_t> line;  // From 0.
    uint64_t origin = 0;           // The byte from which that is counted.
    uint64_t number = 0;           // From 1, across all inputs. Known once its turn has come.
  };

  std::string_view file;
  Place place;
  Bytes encoded;
  std::string_view id;       // The JSON value that its record gave, if any.
  bool is_foreseen = false;  // Its file was already faulty when it was listed.
  Kind kind = kUnread;
  x509::Certificate parsed;  // Of a CRL, only what x509::Signed holds.
  PathFacts path;
  bool is_settled = true;  // No certificate still to come can change the verdict.
};

// Calls visit(object) for each. A batch is larger than a core's cache, so it reads ahead.
template <class Visit>
void for_each_object(std::span<InputObject> objects, const Visit& visit) {
  constexpr size_t kAhead = 3;
  for (size_t i = 0; i < objects.size(); ++i) {
    if (i + 2 * kAhead < objects.size()) {
      const auto* later = reinterpret_cast<const char*>(&objects[i + 2 * kAhead]);
      for (size_t at = 0; at < sizeof(InputObject); at += 64) __builtin_prefetch(later + at);
      const uint8_t* names = objects[i + kAhead].encoded.data();
      for (size_t at = 0; at < 256; at += 64) __builtin_prefetch(names + at);
    }
    visit(objects[i]);
  }
}

class Judge {
 public:
  Judge(TrustStore& store, JobEngine& engine) : store_(store), checker_(engine) {}

  // Parses the objects that have not failed, which leaves those unsettled that need a path.
  // Returns how many get a verdict.
  size_t parse(std::span<InputObject> objects);
  // Lets the store take the intermediates among them.
  void offer(std::span<const InputObject> objects, Tally& tally);
  // Judges the unsettled objects by what the store holds now, and returns its generation.
  // `text` holds their encodings, unless it is null.
  uint64_t judge(std::span<InputObject> objects, HostBuffer* text, Tally& tally,
                 uint64_t items_to_follow = 0);

 private:
  struct Case {
    InputObject* object;
    const KeptCertificate* member;  // If the graph has already tried its signature, or need not.
    const SignatureMethod* method;
    const Name* issuer;  // Null if nothing has that name.
    bool has_too_many_candidates;
    size_t end_of_trials;
  };

  void open_case(InputObject& object, const TrustGraph& graph);
  void close_case(const Case& open, size_t first_trial, const TrustStore::View& view,
                  PathChecker& paths);

  TrustStore& store_;
  SignatureChecker checker_;
  std::vector<TrustStore::Offer> offers_;
  std::vector<Case> cases_;
  std::vector<const Authority*> trial_keys_;
  std::vector<const Authority*> candidates_;
  Link link_;
  // By their bytes in the batch, which mostly has one.
  std::map<std::string_view, SignatureMethod> methods_;
};

}  // namespace gpusign::certs
