// The list of algorithms. A new scheme adds its line here.
#include "gpu/api/algorithm.h"
#include "gpu/schemes/composite/composite.h"
#include "gpu/schemes/falcon/falcon.h"
#include "gpu/schemes/hawk/hawk.h"
#include "gpu/schemes/mitaka/mitaka.h"
#include "gpu/schemes/ml_dsa/ml_dsa.h"
#include "gpu/schemes/slh_dsa/slh_dsa.h"
#include "gpu/schemes/xmss/xmss.h"

namespace gpusign {
namespace {

std::vector<Algorithm> list_algorithms() {
  std::vector<Algorithm> list;
  falcon::add_algorithms(list);
  ml_dsa::add_algorithms(list);
  slh_dsa::add_algorithms(list);
  xmss::add_algorithms(list);
  mitaka::add_algorithms(list);
  hawk::add_algorithms(list);
  composite::add_algorithms(list);
  return list;
}

}  // namespace

std::span<const Algorithm> algorithms() {
  static const std::vector<Algorithm> list = list_algorithms();
  return list;
}

}  // namespace gpusign
