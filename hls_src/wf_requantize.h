// From sums to the output's format: add the bias, shift right, and clip. The bias does the rounding.
#ifndef WF_REQUANTIZE_H
#define WF_REQUANTIZE_H

#include "wf_load.h"

namespace wf {

template <class C>
using Biases = Stored<C::kBiasBits>[C::kBiasWords][C::kBiasLanes];
template <class C>
using Shifts = Stored<C::kShiftBits>[C::kBiasWords][C::kBiasLanes];

// Lanes are [pixel][filter]. Each group of filters lasts `Hold` beats.
template <class C, int Pixels, int Hold, Wide Beats, class... Limits>
void requantize(typename Stream<C::kSumBits, Pixels * C::kBiasLanes>::Fifo& in,
                typename Stream<C::kOutputBits, Pixels * C::kBiasLanes>::Fifo& out,
                const Biases<C>& biases, const Shifts<C>& shifts, const Limits&... limits) {
#pragma HLS array_reshape variable=biases complete dim=2
#pragma HLS array_reshape variable=shifts complete dim=2
  static_assert(C::kBiasBits < 63, "a sum and its bias must fit in 64 bits");
  constexpr int kLanes = Pixels * C::kBiasLanes;
  Counter<Hold> beat;
  Counter<C::kBiasWords> word;
requantize:
  for (Wide step = 0; step < Beats; ++step) {
#pragma HLS pipeline II=1 style=flp
    WF_TRIP("requantize");
    Wide values[kLanes];
    Stream<C::kSumBits, kLanes>::read(in, values);
    for (int f = 0; f < C::kBiasLanes; ++f) {
#pragma HLS unroll
      const Wide bias = wrap<C::kBiasBits>(biases[word.value][f]);
      const int shift = wrap<C::kShiftBits>(shifts[word.value][f]);
      for (int lane = f; lane < kLanes; lane += C::kBiasLanes) {
#pragma HLS unroll
        values[lane] = limited<C>((values[lane] + bias) >> shift, limits...);
      }
    }
    Stream<C::kOutputBits, kLanes>::write(out, values);
    if (beat.next()) word.next();
  }
}

template <class C, int Pixels, int Hold, Wide Beats>
void requantize(typename Stream<C::kSumBits, Pixels * C::kBiasLanes>::Fifo& in,
                typename Stream<C::kOutputBits, Pixels * C::kBiasLanes>::Fifo& out, Load& bytes,
                Load& limit_bytes) {
  Biases<C>& biases = ram<C, 1, Biases<C>>();
  Shifts<C>& shifts = ram<C, 2, Shifts<C>>();
  static Settings<2> limits;
  while (bytes_come(bytes, in)) {
    fill<C::kBiasWords, C::kBiasLanes, C::kBiasBits, C::kShiftBits - 1>(bytes, biases, shifts);
    fill_settings<2>(limit_bytes, limits);
  }
  requantize<C, Pixels, Hold, Beats>(in, out, biases, shifts, limits);
}

}  // namespace wf

#endif
