// An activation function as a table. Inputs too wide to index it interpolate between its entries.
#ifndef WF_LOOKUP_H
#define WF_LOOKUP_H

#include "wf_load.h"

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

template <class C, class... Limits>
void lookup(typename Input<C>::Fifo& in, typename Output<C>::Fifo& out, const Bases<C>& bases,
            const Limits&... limits) {
#ifndef WF_LOADED
#pragma HLS bind_storage variable=bases type=rom_np
#endif
  static_assert(C::kFractionBits == 0, "an input this wide needs slopes as well");
lookup:
  for (int step = 0; step < C::kOutputValues / C::kInputLanes; ++step) {
#pragma HLS pipeline II=1 style=flp
    WF_TRIP("compute");
    Wide values[C::kInputLanes];
    Input<C>::read(in, values);
    for (int i = 0; i < C::kInputLanes; ++i) {
#pragma HLS unroll
      values[i] = limited<C>(wrap<C::kOutputBits>(bases[table_index<C>(values[i])]), limits...);
    }
    Output<C>::write(out, values);
  }
}

template <class C, class... Limits>
void interpolate(typename Input<C>::Fifo& in, typename Output<C>::Fifo& out, const Bases<C>& bases,
                 const Slopes<C>& slopes, const Limits&... limits) {
#ifndef WF_LOADED
#pragma HLS bind_storage variable=bases type=rom_np
#pragma HLS bind_storage variable=slopes type=rom_np
#endif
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
      values[i] = limited<C>(base + ((rise.to_int64() + kOne / 2) >> C::kFractionBits), limits...);
    }
    Output<C>::write(out, values);
  }
}

template <class C>
void lookup(typename Input<C>::Fifo& in, typename Output<C>::Fifo& out, Load& limit_bytes,
            Load& table_bytes) {
  static Bases<C> bases;
#pragma HLS bind_storage variable=bases type=ram_1wnr
  static Settings<2> limits;
  while (bytes_come(table_bytes, in)) {
    fill<std::extent<Bases<C>>::value, 1, C::kOutputBits>(table_bytes, bases);
    fill_settings<2>(limit_bytes, limits);
  }
  lookup<C>(in, out, bases, limits);
}

template <class C>
void interpolate(typename Input<C>::Fifo& in, typename Output<C>::Fifo& out, Load& limit_bytes,
                 Load& table_bytes) {
  constexpr int kBits = C::kOutputBits;
  static Bases<C> bases;
  static Slopes<C> slopes;
#pragma HLS bind_storage variable=bases type=ram_1wnr
#pragma HLS bind_storage variable=slopes type=ram_1wnr
  static Settings<2> limits;
  while (bytes_come(table_bytes, in)) {
    fill<std::extent<Bases<C>>::value, 1, kBits, kBits + 1>(table_bytes, bases, slopes);
    fill_settings<2>(limit_bytes, limits);
  }
  interpolate<C>(in, out, bases, slopes, limits);
}

}  // namespace wf

#endif
