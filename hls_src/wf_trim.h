// From the sums of all the filters that the multipliers ran to those of the layer's own. Shape `T`:
//
//   kPixels, kFilters   a beat that leaves is [pixel][filter], and kParts of them come at once
//   kGroups, kHold      a position has so many groups of filters, each lasting so many beats
//   kMiddle             the first group's filters are zero. Its sums are the pairs' middle term,
//                       which is taken from the others
//   kKept               groups that follow. The rest only filled up a step, and are dropped
//   finish              is applied last, after a ROM's constants, if there are any, have been added
#ifndef WF_TRIM_H
#define WF_TRIM_H

#include "wf_load.h"

namespace wf {

template <int Bits>
Wide constant_at(int, int) {
#pragma HLS inline
  return 0;
}

template <int Bits, class Rom>
Wide constant_at(int word, int lane, const Rom& constants) {
#pragma HLS inline
#pragma HLS array_reshape variable=constants complete dim=2
  return wrap<Bits>(constants[word][lane]);
}

template <class T, class... Constants>
void trim(typename Stream<T::kBits, T::kParts * T::kPixels * T::kFilters>::Fifo& in,
          typename Stream<T::kOutputBits, T::kPixels * T::kFilters>::Fifo& out,
          const Constants&... constants) {
  constexpr int kLanes = T::kPixels * T::kFilters, kHeld = T::kParts * kLanes;
  constexpr int kRing = T::kHold * T::kPixels;
  static_assert(T::kGroups >= T::kKept + T::kMiddle, "the groups must hold those that are kept");
  Wide held[kHeld], middles[kRing];  // a ring, whose first entries are the present beat's
#pragma HLS array_partition variable=held complete
#pragma HLS array_partition variable=middles complete
  clear(held);
  clear(middles);
  Counter<T::kParts> part;
  Counter<T::kHold> beat;
  Counter<T::kGroups> group;
  Counter<T::kKept * T::kHold> word;
trim:
  for (Wide step = 0; step < T::kSteps; ++step) {
#pragma HLS pipeline II=1 style=flp
    WF_TRIP("trim");
    if (part.value == 0) Stream<T::kBits, kHeld>::read(in, held);
    const bool leading = T::kMiddle && group.value == 0;
    Wide values[kLanes], present[T::kPixels];
    for (int p = 0; p < T::kPixels; ++p) {
#pragma HLS unroll
      present[p] = leading ? held[p * T::kFilters] : middles[p];
    }
    for (int i = 0; i < kLanes; ++i) {
#pragma HLS unroll
      const Wide constant = constant_at<T::kBits>(word.value, T::constant_lane(i), constants...);
      const Wide middle = T::kMiddle ? middles[i / T::kFilters] : 0;
      values[i] = T::finish(wrap<T::kBits>(held[i] - middle + constant));
    }
    if (!leading && group.value < T::kMiddle + T::kKept) {
      Stream<T::kOutputBits, kLanes>::write(out, values);
      word.next();
    }
    for (int i = 0; i < kRing; ++i) {
#pragma HLS unroll
      middles[i] = i + T::kPixels < kRing ? middles[(i + T::kPixels) % kRing] : present[i % T::kPixels];
    }
    for (int i = kLanes; i < kHeld; ++i) {
#pragma HLS unroll
      held[i - kLanes] = held[i];
    }
    part.next();
    if (beat.next()) group.next();
  }
}

template <class T>
void trim(typename Stream<T::kBits, T::kParts * T::kPixels * T::kFilters>::Fifo& in,
          typename Stream<T::kOutputBits, T::kPixels * T::kFilters>::Fifo& out, Load& bytes) {
  constexpr int kWords = T::kKept * T::kHold, kLanes = T::kPixels * T::kFilters;
  auto& constants = ram<T, 0, Stored<T::kBits>[kWords][kLanes]>();
  while (bytes_come(bytes, in)) fill<kWords, kLanes, T::kBits>(bytes, constants);
  trim<T>(in, out, constants);
}

}  // namespace wf

#endif
