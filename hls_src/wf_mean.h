// The rounded mean of an average pool, with no multiplier.
#ifndef WF_MEAN_H
#define WF_MEAN_H

#include "wf_common.h"

namespace wf {

// (sum + count / 2) / count rounded down, for a sum of at most `Most` values of `Bits` bits.
// Long division: lifting each value by half its range makes the quotient `Bits` unsigned bits.
template <int Bits, int Most>
Wide mean(Wide sum, Wide count) {
#pragma HLS inline
  constexpr int kRemainderBits = Bits + bit_length(Most) + 1;
  Wide remainder = wrap<kRemainderBits>(sum + (count << (Bits - 1)) + (count >> 1));
  Wide quotient = 0;
  for (int bit = Bits - 1; bit >= 0; --bit) {
#pragma HLS unroll
    const Wide rest = wrap<kRemainderBits>(remainder - (count << bit));
    if (rest >= 0) {
      remainder = rest;
      quotient |= Wide(1) << bit;
    }
  }
  return quotient - (Wide(1) << (Bits - 1));
}

template <int Bits, int Count>
Wide fixed_mean(Wide sum) {
#pragma HLS inline
  constexpr int kShift = bit_length(Count) - 1;
  if ((Count & (Count - 1)) == 0) return (sum + Count / 2) >> kShift;
  return mean<Bits, Count>(sum, Count);
}

// Holds the maximum or the sum of `count` values.
constexpr int pooled_bits(bool maximum, int bits, int count) {
  return maximum ? bits : bits + bit_length(count - 1);
}

}  // namespace wf

#endif
