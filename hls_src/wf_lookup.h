// An activation function as a table. Inputs too wide to index it interpolate between its entries.
#ifndef WF_LOOKUP_H
#define WF_LOOKUP_H

#include "wf_common.h"

namespace wf {

template <class C>
using Bases = Stored<C::kOutputBits>[1 << (C::kInputBits - C::kFractionBits)];
template <class C>
using Slopes = Stored<C::kOutputBits + 1>[1 << (C::kInputBits - C::kFractionBits)];

template <class C>
int table_index(Wide value) {
#pragma HLS inline
  return (value + (1 << (C::kInputBits - 1))) >> C::kFractionBits;
}

template <class C>
void lookup(typename Input<C>::Fifo& in, typename Output<C>::Fifo& out, const Bases<C>& bases) {
#pragma HLS bind_storage variable=bases type=rom_np
  static_assert(C::kFractionBits == 0, "an input this wide needs slopes as well");
lookup:
  for (int step = 0; step < C::kOutputValues / C::kInputLanes; ++step) {
#pragma HLS pipeline II=1 style=flp
    WF_TRIP("compute");
    Wide values[C::kInputLanes];
    Input<C>::read(in, values);
    for (int i = 0; i < C::kInputLanes; ++i) {
#pragma HLS unroll
      values[i] = clip(wrap<C::kOutputBits>(bases[table_index<C>(values[i])]), C::kLow, C::kHigh);
    }
    Output<C>::write(out, values);
  }
}

template <class C>
void interpolate(typename Input<C>::Fifo& in, typename Output<C>::Fifo& out, const Bases<C>& bases,
                 const Slopes<C>& slopes) {
#pragma HLS bind_storage variable=bases type=rom_np
#pragma HLS bind_storage variable=slopes type=rom_np
  static_assert(C::kInputLanes == C::kMultipliers,
                "the step must use the planned number of multipliers");
  constexpr int kOne = 1 << C::kFractionBits;
interpolate:
  for (int step = 0; step < C::kOutputValues / C::kInputLanes; ++step) {
#pragma HLS pipeline II=1 style=flp
    WF_TRIP("compute");
    Wide values[C::kInputLanes];
    Input<C>::read(in, values);
    for (int i = 0; i < C::kInputLanes; ++i) {
#pragma HLS unroll
      const int index = table_index<C>(values[i]);
      const Wide base = wrap<C::kOutputBits>(bases[index]);
      const ap_int<C::kOutputBits + 1> slope = slopes[index];
      const ap_int<C::kFractionBits + 1> fraction = values[i] & (kOne - 1);
      const ap_int<C::kOutputBits + C::kFractionBits + 2> rise = slope * fraction;
#pragma HLS bind_op variable=rise op=mul impl=dsp
      values[i] = clip(base + ((rise.to_int64() + kOne / 2) >> C::kFractionBits), C::kLow, C::kHigh);
    }
    Output<C>::write(out, values);
  }
}

}  // namespace wf

#endif
