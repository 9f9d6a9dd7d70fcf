// Linear interpolation along one axis, whose cells (rows or pixels) are kCellWords beats each.
// For each output along it, `takes` says whether a new cell comes in while it leaves, and `shares`
// gives the older cell's share of it.
#ifndef WF_BILINEAR_H
#define WF_BILINEAR_H

#include "wf_common.h"

namespace wf {

// Bit k of the share adds 2**k of one value or of the other, so no multiplier is needed.
template <int FractionBits>
Wide blend(Wide older, Wide newer, int share) {
#pragma HLS inline
  Wide total = newer;
  for (int k = 0; k < FractionBits; ++k) {
#pragma HLS unroll
    total = (total + ((share >> k) & 1 ? older : newer) + (k == FractionBits - 1)) >> 1;
  }
  return total;
}

template <class C>
void bilinear(typename Input<C>::Fifo& in, typename Output<C>::Fifo& out,
              const Stored<C::kFractionBits + 1> (&shares)[C::kPlaces][1],
              const Stored<2> (&takes)[C::kPlaces][1]) {
  constexpr int kLanes = C::kInputLanes;
  static ap_int<C::kInputBits> cells[2][C::kCellWords][kLanes];
#pragma HLS array_partition variable=cells complete dim=1
#pragma HLS array_reshape variable=cells complete dim=3
  Counter<C::kCellWords> word;
  Counter<C::kPlaces> place;
  bool newest = false;  // the side that holds the newer cell
bilinear:
  for (int step = 0; step < C::kOutputValues / kLanes; ++step) {
#pragma HLS pipeline II=1 style=flp
    WF_TRIP("compute");
    const bool take = takes[place.value][0] != 0;
    const int share = shares[place.value][0];
    if (take && word.value == 0) newest = !newest;
    Wide values[kLanes];
    if (take) Input<C>::read(in, values);
    for (int i = 0; i < kLanes; ++i) {
#pragma HLS unroll
      const Wide first = cells[0][word.value][i].to_int64();
      const Wide second = cells[1][word.value][i].to_int64();
      if (take) cells[newest][word.value][i] = values[i];
      const Wide newer = take ? values[i] : newest ? second : first;
      values[i] = blend<C::kFractionBits>(newest ? first : second, newer, share);
    }
    Output<C>::write(out, values);
    if (word.next()) place.next();
  }
}

}  // namespace wf

#endif
