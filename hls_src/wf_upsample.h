// Nearest-neighbour upsampling. A value leaves as it comes, and its copies come from one kept row.
#ifndef WF_UPSAMPLE_H
#define WF_UPSAMPLE_H

#include "wf_common.h"

namespace wf {

template <class C>
void upsample(typename Input<C>::Fifo& in, typename Output<C>::Fifo& out) {
  constexpr int kLanes = C::kInputLanes, kGroups = C::kChannels / kLanes;
  static_assert(C::kChannels % kLanes == 0, "a step's channels must divide the map's");
  ap_int<C::kInputBits> row[C::kWidth * kGroups][kLanes];
#pragma HLS array_reshape variable=row complete dim=2
  Counter<kGroups> group;
  Counter<C::kColumnCopies> pixel_copy;
  Counter<C::kWidth> pixel;
  Counter<C::kRowCopies> row_copy;
upsample:
  for (int step = 0; step < C::kOutputValues / kLanes; ++step) {
#pragma HLS pipeline II=1 style=flp
    WF_TRIP("compute");
    const int word = pixel.value * kGroups + group.value;
    const bool first = row_copy.value == 0 && pixel_copy.value == 0;
    Wide values[kLanes];
    if (first) Input<C>::read(in, values);
    for (int i = 0; i < kLanes; ++i) {
#pragma HLS unroll
      if (first) {
        row[word][i] = values[i];
      } else {
        values[i] = row[word][i].to_int64();
      }
    }
    Output<C>::write(out, values);
    if (group.next() && pixel_copy.next() && pixel.next()) row_copy.next();
  }
}

}  // namespace wf

#endif
