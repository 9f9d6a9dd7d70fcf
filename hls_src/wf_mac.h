// The multiply-accumulate stage of every weighted layer. A step of shape `M` has
//
//   kPixels   inputs that share their weights
//   kGroups   that share nothing: a depthwise layer's channels, or a Winograd tile's elements
//   kFilters  that share their inputs
//   kTerms    products that are summed
//
// Weights are [group][filter][term] and sums [pixel][group][filter]. Inputs are [pixel], then by
// kGroupPitch and kTermPitch. A sum takes kSumSteps steps, and the ROM has a word for each of kWords.
//
// With kPairs, terms go two to a multiplier, as (x0 + w1) * (x1 + w0), and an odd last term has one to
// itself. A sum is then too large by every x0 * x1, the middle term, and every w0 * w1. With
// kOwnMiddle, further multipliers work out the middle term, and it is taken off here.
//
// With kPacked, two of a sum's products share each multiplier.
#ifndef WF_MAC_H
#define WF_MAC_H

#include "wf_accumulator.h"
#include "wf_load.h"

namespace wf {

template <class M>
using Operands = Stream<M::kOperandBits, M::kPixels * M::kGroups * M::kTerms>;
template <class M>
using Sums = Stream<M::kSumBits, M::kPixels * M::kGroups * M::kFilters>;
template <class C>
using Weights = Stored<C::kWeightBits>[C::kWeightWords][C::kWeightLanes];

template <int LeftBits, int RightBits>
Wide on_dsp(Wide left, Wide right) {
#pragma HLS inline
  const ap_int<LeftBits + RightBits> product = ap_int<LeftBits>(left) * ap_int<RightBits>(right);
#pragma HLS bind_op variable=product op=mul impl=dsp
  return product.to_int64();
}

// The sum of Count products. With the operands a field apart, the middle field of
// (a0 + a1 * 2**field) * (b1 + b0 * 2**field) is a0 * b0 + a1 * b1.
template <bool Packed, int LeftBits, int RightBits, int Count, int Size>
Wide dot(const Wide (&a)[Size], const Wide (&b)[Size]) {
#pragma HLS inline
  constexpr int kShared = Packed ? Count / 2 * 2 : 0, kField = Packed ? LeftBits + RightBits + 1 : 1;
  constexpr Wide kApart = Wide(1) << kField;
  Wide sum = 0;
  for (int t = 0; t < kShared; t += 2) {
#pragma HLS unroll
    const Wide fields = on_dsp<kField + LeftBits + 1, kField + RightBits + 1>(
        a[t] + a[t + 1] * kApart, b[t + 1] + b[t] * kApart);
    sum += wrap<kField>((fields + kApart / 2) >> kField);  // a negative low field has borrowed one
  }
  for (int t = kShared; t < Count; ++t) {
#pragma HLS unroll
    sum += on_dsp<LeftBits, RightBits>(a[t], b[t]);
  }
  return sum;
}

template <class C, class M>
void multiply(typename Operands<M>::Fifo& in, typename Sums<M>::Fifo& out,
              const Weights<C>& weights) {
#pragma HLS array_reshape variable=weights complete dim=2
  constexpr int kPaired = C::kPairs ? M::kTerms / 2 * 2 : 0;
  constexpr int kBits = M::kOperandBits, kFactorBits = max_of(kBits, C::kWeightBits) + 1;
  constexpr int kLeftBits = C::kPairs ? kFactorBits : kBits;
  constexpr int kRightBits = C::kPairs ? kFactorBits : C::kWeightBits;
  constexpr int kProducts = M::kTerms - kPaired / 2, kMiddles = C::kOwnMiddle ? kPaired / 2 : 0;
  constexpr int kShare = C::kPacked ? 2 : 1;
  constexpr int kPerGroup =
      M::kFilters * ((kProducts + kShare - 1) / kShare) + (kMiddles + kShare - 1) / kShare;
  static_assert(M::kPixels * M::kGroups * kPerGroup == C::kMultipliers,
                "the step must use the planned number of multipliers");
  static_assert(M::kGroups * M::kFilters * M::kTerms == C::kWeightLanes && M::kWords == C::kWeightWords,
                "the weights must be laid out for this step");
  Accumulator<false, M::kSumBits, Sums<M>::kLanes, M::kSumSteps> accumulator;
  Counter<M::kWords> word;
multiply:
  for (Wide step = 0; step < M::kSteps; ++step) {
#pragma HLS pipeline II=1 style=flp
    WF_TRIP("compute");
    Wide operands[Operands<M>::kLanes], sums[Sums<M>::kLanes];
    Operands<M>::read(in, operands);
    for (int p = 0; p < M::kPixels; ++p) {
#pragma HLS unroll
      for (int g = 0; g < M::kGroups; ++g) {
#pragma HLS unroll
        Wide x[M::kTerms];
        for (int t = 0; t < M::kTerms; ++t) {
#pragma HLS unroll
          x[t] = operands[p * M::kGroups * M::kTerms + g * M::kGroupPitch + t * M::kTermPitch];
        }
        Wide left[kProducts], right[kProducts];
        for (int t = 0; t < kMiddles; ++t) {
#pragma HLS unroll
          left[t] = x[2 * t];
          right[t] = x[2 * t + 1];
        }
        const Wide middle = dot<bool(C::kPacked), kBits, kBits, kMiddles>(left, right);
        for (int f = 0; f < M::kFilters; ++f) {
#pragma HLS unroll
          const int first = (g * M::kFilters + f) * M::kTerms;
          for (int t = 0; t < kPaired; t += 2) {
#pragma HLS unroll
            left[t / 2] = x[t] + wrap<C::kWeightBits>(weights[word.value][first + t + 1]);
            right[t / 2] = x[t + 1] + wrap<C::kWeightBits>(weights[word.value][first + t]);
          }
          for (int t = kPaired; t < M::kTerms; ++t) {
#pragma HLS unroll
            left[t - kPaired / 2] = x[t];
            right[t - kPaired / 2] = wrap<C::kWeightBits>(weights[word.value][first + t]);
          }
          sums[(p * M::kGroups + g) * M::kFilters + f] =
              dot<bool(C::kPacked), kLeftBits, kRightBits, kProducts>(left, right) - middle;
        }
      }
    }
    word.next();
    if (accumulator.add(sums)) Sums<M>::write(out, sums);
  }
}

template <class C, class M>
void multiply(typename Operands<M>::Fifo& in, typename Sums<M>::Fifo& out, Load& bytes) {
  Weights<C>& weights = ram<C, 0, Weights<C>>();
  while (bytes_come(bytes, in)) {
    fill<C::kWeightWords, C::kWeightLanes, C::kWeightBits>(bytes, weights);
  }
  multiply<C, M>(in, out, weights);
}

}  // namespace wf

#endif
