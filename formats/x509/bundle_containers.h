// Turns the values that a scanner has decoded into objects: it opens a PKCS#7 bundle, names a
// PKCS#12 store, and holds each to its limit.
#pragma once

#include "formats/io/buffer.h"
#include "formats/x509/bundle_found.h"
#include "formats/x509/pkcs7.h"

namespace gpusign::x509 {

// Whether a value begins as PKCS#7 or PKCS#12, which may be BER.
bool is_container(Bytes value);

// The most bytes that a value with this start may have, and the fault of one with more.
size_t size_limit(Bytes value, size_t max_object_bytes);
Fault oversized_value(Bytes value, size_t max_object_bytes);
// The fault of a container whose end cannot be found.
Fault endless_container(Bytes value);

class Unpacker {
 public:
  explicit Unpacker(size_t max_object_bytes) : max_object_bytes_(max_object_bytes) {}

  // `found` is the value in `out` from `start` on. An ordinary object stays as it is; anything else
  // gives way to a fault, or to its first member.
  void unpack(Found& found, Buffer& out, size_t start);
  // The next member of the last bundle, with that bundle's line and id.
  bool next(Found& found, Buffer& out);
  void leave_bundle() { reader_.reset(); }

 private:
  void open(Found& found, Buffer& out);

  const size_t max_object_bytes_;
  Buffer bundle_;
  std::optional<Pkcs7Reader> reader_;  // Of `bundle_`, while it has more to report.
  std::optional<uint64_t> line_;
  std::string_view id_;
};

}  // namespace gpusign::x509
