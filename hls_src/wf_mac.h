// The multiply-accumulate stage of every weighted layer. A step of shape `M` has
//
//   kPixels   inputs that share their weights
//   kGroups   that share nothing: a depthwise layer's channels, or a Winograd tile's elements
//   kFilters  that share their inputs
//   kTerms    products that are summed
//
// Weights are [group][filter][term] and sums [pixel][group][filter]. Inputs are [pixel], then by
// kGroupPitch and kTermPitch. A sum takes kSumSteps steps, and the ROM has a word for each of kWords.
#ifndef WF_MAC_H
#define WF_MAC_H

#include "wf_accumulator.h"

namespace wf {

template <class M>
using Operands = Stream<M::kOperandBits, M::kPixels * M::kGroups * M::kTerms>;
template <class M>
using Sums = Stream<M::kSumBits, M::kPixels * M::kGroups * M::kFilters>;
template <class C>
using Weights = Stored<C::kWeightBits>[C::kWeightWords][C::kWeightLanes];

template <class C, class M>
void multiply(typename Operands<M>::Fifo& in, typename Sums<M>::Fifo& out,
              const Weights<C>& weights) {
#pragma HLS array_reshape variable=weights complete dim=2
  static_assert(Sums<M>::kLanes * M::kTerms == C::kMultipliers,
                "the step must use the planned number of multipliers");
  static_assert(M::kPixels * C::kWeightLanes == C::kMultipliers && M::kWords == C::kWeightWords,
                "the weights must be laid out for this step");
  Accumulator<false, M::kSumBits, Sums<M>::kLanes, M::kSumSteps> accumulator;
  Counter<M::kWords> word;
multiply:
  for (Wide step = 0; step < M::kSteps; ++step) {
#pragma HLS pipeline II=1 style=flp
    WF_TRIP("compute");
    Wide operands[Operands<M>::kLanes], sums[Sums<M>::kLanes];
    clear(sums);
    Operands<M>::read(in, operands);
    for (int p = 0; p < M::kPixels; ++p) {
#pragma HLS unroll
      for (int g = 0; g < M::kGroups; ++g) {
#pragma HLS unroll
        for (int t = 0; t < M::kTerms; ++t) {
#pragma HLS unroll
          const ap_int<M::kOperandBits> operand =
              operands[p * M::kGroups * M::kTerms + g * M::kGroupPitch + t * M::kTermPitch];
          for (int f = 0; f < M::kFilters; ++f) {
#pragma HLS unroll
            const ap_int<C::kWeightBits> weight =
                weights[word.value][(g * M::kFilters + f) * M::kTerms + t];
            const ap_int<M::kOperandBits + C::kWeightBits> product = operand * weight;
#pragma HLS bind_op variable=product op=mul impl=dsp
            sums[(p * M::kGroups + g) * M::kFilters + f] += product.to_int64();
          }
        }
      }
    }
    word.next();
    if (accumulator.add(sums)) Sums<M>::write(out, sums);
  }
}

}  // namespace wf

#endif
