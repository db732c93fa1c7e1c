// Complex binary64. Each operation rounds on its own: the build forbids fused multiply-add, so
// every processor gives the same bits.
#pragma once

#include "gpu/base/portable.h"

namespace gpusign {

struct alignas(16) Complex {
  double re;
  double im;
};

GPUSIGN_HD Complex operator+(Complex a, Complex b) { return {a.re + b.re, a.im + b.im}; }
GPUSIGN_HD Complex operator-(Complex a, Complex b) { return {a.re - b.re, a.im - b.im}; }
GPUSIGN_HD Complex operator*(Complex a, double b) { return {a.re * b, a.im * b}; }
GPUSIGN_HD Complex operator*(Complex a, Complex b) {
  return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}
GPUSIGN_HD Complex conjugate(Complex a) { return {a.re, -a.im}; }
GPUSIGN_HD double squared_norm(Complex a) { return a.re * a.re + a.im * a.im; }

}  // namespace gpusign
