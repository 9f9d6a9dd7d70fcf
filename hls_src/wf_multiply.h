// The product of two maps. The second takes a gain first, which sets the scale right.
#ifndef WF_MULTIPLY_H
#define WF_MULTIPLY_H

#include "wf_load.h"

namespace wf {

template <class C, class... Limits>
void multiply_maps(typename Input<C>::Fifo& first, typename Input<C>::Fifo& second,
                   typename Output<C>::Fifo& out, const Stored<C::kGainBits> (&gains)[1][1],
                   const Stored<C::kBiasBits> (&biases)[1][1],
                   const Stored<C::kShiftBits> (&shifts)[1][1], const Limits&... limits) {
  static_assert(2 * C::kInputLanes == C::kMultipliers,
                "the step must use the planned number of multipliers");
  constexpr int kBits = C::kInputBits;
  const Wide first_zero = setting<kBits, 2, C::kFirstZero>(limits...);
  const Wide second_zero = setting<kBits, 3, C::kSecondZero>(limits...);
multiply_maps:
  for (int step = 0; step < C::kOutputValues / C::kInputLanes; ++step) {
#pragma HLS pipeline II=1 style=flp
    WF_TRIP("compute");
    Wide values[C::kInputLanes], others[C::kInputLanes];
    Input<C>::read(first, values);
    Input<C>::read(second, others);
    const ap_int<C::kGainBits> gain = gains[0][0];
    const Wide bias = wrap<C::kBiasBits>(biases[0][0]);
    const int shift = wrap<C::kShiftBits>(shifts[0][0]);
    for (int i = 0; i < C::kInputLanes; ++i) {
#pragma HLS unroll
      const ap_int<kBits + 1> a = values[i] - first_zero, b = others[i] - second_zero;
      const ap_int<kBits + C::kGainBits> scaled = b * gain;
#pragma HLS bind_op variable=scaled op=mul impl=dsp
      const ap_int<C::kGainBits + 1> factor = scaled.to_int64() >> (kBits - 1);
      const ap_int<kBits + C::kGainBits + 1> product = a * factor;
#pragma HLS bind_op variable=product op=mul impl=dsp
      values[i] = limited<C>((product.to_int64() + bias) >> shift, limits...);
    }
    Output<C>::write(out, values);
  }
}

template <class C>
void multiply_maps(typename Input<C>::Fifo& first, typename Input<C>::Fifo& second,
                   typename Output<C>::Fifo& out, Load& limit_bytes, Load& gain_bytes,
                   Load& bias_bytes) {
  static Stored<C::kGainBits> gains[1][1];
  static Stored<C::kBiasBits> biases[1][1];
  static Stored<C::kShiftBits> shifts[1][1];
  static Settings<4> limits;
  while (bytes_come(gain_bytes, first)) {
    fill<1, 1, C::kGainBits>(gain_bytes, gains);
    fill<1, 1, C::kBiasBits, C::kShiftBits - 1>(bias_bytes, biases, shifts);
    fill_settings<4>(limit_bytes, limits);
  }
  multiply_maps<C>(first, second, out, gains, biases, shifts, limits);
}

}  // namespace wf

#endif
