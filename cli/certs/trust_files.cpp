// Reads the files of --ca, --untrusted and --crl into the trust store.
//
// To leave out a certificate is safe, since less is then trusted. To leave out a CRL is not, and
// one is enforced in any of these files. So a fault is passed over only if it is known to hide
// none.
#include <regex>

#include "cli/certs/bundle_files.h"
#include "cli/certs/trust_store.h"
#include "cli/terminal/diagnostics.h"
#include "formats/x509/bundle_damage.h"

namespace gpusign::certs {
namespace {

using x509::Found;
using x509::Loss;

// A file in a directory may be a README, unless its name says that it is a CRL.
bool may_be_other(const Input& file, const Input& given) {
  static const std::regex crl_name(R"(\.(crl|r\d{1,3})$)", std::regex::icase);
  return given.is_directory &&
         !std::regex_search(file.name.substr(file.name.rfind('/') + 1), crl_name);
}

// Gives a notice of the fault, or throws UsageError.
void leave_out(const Found& found, const std::string& place, TrustStore::Role role,
               bool excuses_other) {
  const std::string problem = place + ": " + found.fault.detail;
  const bool is_harmless =
      found.loss == Loss::kCertificate || (found.loss == Loss::kOtherFile && excuses_other);
  if (role == TrustStore::Role::kCrls || !is_harmless) throw UsageError(problem);
  say(problem + "; it is left out");
}

}  // namespace

void TrustStore::load(const Job& job, const Input& input, Role role, const Observer& see) {
  bool has_wanted = false;
  FileWalk walk(job, {&input, 1});
  while (const std::optional<Input> file = walk.next()) {
    has_wanted |= load_file(*file, role, may_be_other(*file, input), see);
  }
  if (has_wanted) return;
  throw UsageError(input.name + " holds no " + (role == Role::kCrls ? "CRL" : "certificate"));
}

// Returns whether it has given an object of the kind that its role asks for.
bool TrustStore::load_file(const Input& file, Role role, bool excuses_other, const Observer& see) {
  const bool wants_crl = role == Role::kCrls;
  bool has_wanted = false;
  OpenBundle bundle(file, wants_crl ? x509::kMaxCrlBytes : x509::kMaxCertificateBytes);
  bundle.take_no_records();
  x509::BundlePiece piece;
  Found found;
  Buffer object;
  for (uint64_t lines = 0; bundle.cut(piece);) {
    // A block that a failed read cut short is not to blame.
    if (piece.fault && piece.fault->kind == Fault::kUnreadable) {
      throw UsageError(file.name + ": " + piece.fault->detail);
    }
    x509::BundleScanner scanner(piece);
    for (; scanner.next(found, object); object.clear()) {
      if (found.kind == Found::kObject) {
        const Bytes encoded = as_bytes(object.view());
        const bool is_crl = x509::looks_like_crl(encoded);
        try {
          load_object(encoded, file.name, role);
          if (see) see(role, encoded);
          has_wanted |= is_crl == wants_crl;
          continue;
        } catch (const der::Error& error) {
          found.fail(Found::kFaulty,
                     describe_malformed(is_crl || found.label == x509::Label::kCrl, error),
                     is_crl ? Loss::kUnknown : x509::loss_of(encoded, found.label));
        }
      }
      leave_out(found, locate(file.name, found.line, lines), role, excuses_other);
    }
    lines += scanner.line_feeds();
  }
  return has_wanted;
}

}  // namespace gpusign::certs
