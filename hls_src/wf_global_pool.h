// The maximum or the mean of each channel over the whole map.
#ifndef WF_GLOBAL_POOL_H
#define WF_GLOBAL_POOL_H

#include "wf_accumulator.h"
#include "wf_load.h"
#include "wf_mean.h"

namespace wf {

// An Accumulator for groups of channels that take turns, so that each rests between its terms.
template <bool Maximum, int Bits, int Lanes, int Terms, int Groups>
class GroupAccumulator {
  ap_int<Bits> totals_[Groups][Lanes];
  Counter<Groups> group_;
  Counter<Terms> term_;

 public:
  GroupAccumulator() {
#pragma HLS array_reshape variable=totals_ complete dim=2
  }

  bool add(Wide (&values)[Lanes]) {
#pragma HLS inline
#pragma HLS dependence variable=totals_ inter RAW distance=Groups true
    for (int i = 0; i < Lanes; ++i) {
#pragma HLS unroll
      const Wide total = totals_[group_.value][i].to_int64();
      if (term_.value != 0) values[i] = combine<Maximum>(total, values[i]);
      totals_[group_.value][i] = values[i];
    }
    const bool last = term_.value == Terms - 1;
    if (group_.next()) term_.next();
    return last;
  }
};

template <bool Maximum, int Bits, int Lanes, int Terms>
class GroupAccumulator<Maximum, Bits, Lanes, Terms, 1>
    : public Accumulator<Maximum, Bits, Lanes, Terms> {};

template <class C, class... Limits>
void global_pool(typename Input<C>::Fifo& in, typename Output<C>::Fifo& out,
                 const Limits&... limits) {
  constexpr int kLanes = C::kInputLanes, kGroups = C::kChannels / kLanes;
  constexpr int kBits = C::kInputBits, kPixels = C::kHeight * C::kWidth;
  constexpr int kFraction = C::kFractionBits;  // a mean's step is this many bits finer
  static_assert(C::kChannels % kLanes == 0, "a step's channels must divide the map's");
  GroupAccumulator<C::kMaximum, pooled_bits(C::kMaximum, kBits, kPixels), kLanes, kPixels, kGroups>
      accumulator;
  const Wide offset = setting<kBits + kFraction + 2, 2, C::kOffset>(limits...);
global_pool:
  for (int step = 0; step < kPixels * kGroups; ++step) {
#pragma HLS pipeline II=1 style=flp
    WF_TRIP("compute");
    Wide values[kLanes];
    Input<C>::read(in, values);
    if (!accumulator.add(values)) continue;
    for (int i = 0; i < (C::kMaximum ? 0 : kLanes); ++i) {
#pragma HLS unroll
      values[i] = fixed_mean<kBits + kFraction, kPixels>(values[i] * (1 << kFraction));
      if (kFraction != 0) values[i] = limited<C>(values[i] + offset, limits...);
    }
    Output<C>::write(out, values);
  }
}

template <class C>
void global_pool(typename Input<C>::Fifo& in, typename Output<C>::Fifo& out, Load& limit_bytes) {
  static Settings<3> limits;
  while (bytes_come(limit_bytes, in)) fill_settings<3>(limit_bytes, limits);
  global_pool<C>(in, out, limits);
}

}  // namespace wf

#endif
