// What the scanners of a bundle report: an object, or something in the place of one.
#pragma once

#include <optional>
#include <string_view>

#include "formats/io/fault.h"

namespace gpusign::x509 {

// What an object is said to be, by its PEM label or by its place in a PKCS#7 bundle.
enum class Label : uint8_t { kNone, kCertificate, kCrl, kPkcs7 };

// What is lost if a fault is passed over.
enum class Loss : uint8_t {
  kUnknown,      // It may be a CRL.
  kCertificate,  // Certificates at most.
  kOtherFile,    // A file that is no bundle, such as a README or a key store.
};

struct Found {
  enum Kind : uint8_t {
    kObject,   // Its DER has been appended to the scanner's output.
    kFaulty,   // Something that may have been an object.
    kForeign,  // Something sound that may hold certificates, in a form that is not read here.
    kBlank,    // The whole input is white space.
  };

  // Makes it a fault. Returns true, as a scanner does that has found something.
  bool fail(Kind as, Fault why, Loss lost = Loss::kUnknown) {
    kind = as;
    fault = std::move(why);
    loss = lost;
    return true;
  }
  bool fail(Kind as, std::string detail, Loss lost = Loss::kUnknown) {
    return fail(as, {Fault::kMalformed, std::move(detail)}, lost);
  }

  Kind kind = kObject;
  Label label = Label::kNone;
  Fault fault;                   // For all but kObject.
  Loss loss = Loss::kUnknown;    // Likewise.
  std::optional<uint64_t> line;  // From 0 at the start of the piece, if it is text.
  std::string_view id;           // Its record's, as JSON. It lasts until the scanner's next call.
};

}  // namespace gpusign::x509
