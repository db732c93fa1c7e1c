// Names the cause when a bad signature is a good one in another form: text, a lookalike scheme's,
// or with another library's known mistake. The verdict alone does not say why.
#pragma once

#include <atomic>

#include "gpu/api/batch.h"
#include "gpu/text/encoding.h"

namespace gpusign {

// Whether these bytes are base64 or hex text, which no real signature is.
bool is_encoded_text(Bytes signature);

// Shared by the workers of a run.
class LookalikeHint {
 public:
  // Takes an item with a bad signature. If it finds the cause, it says so, once in a run.
  void consider(const Batch& batch, const Item& item, uint64_t record_number);

 private:
  std::atomic<uint64_t> trials_ = 0;
  std::atomic_flag given_;
};

}  // namespace gpusign
