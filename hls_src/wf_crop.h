// Takes every beat of a map, and passes on those in start:stop:step along each axis.
#ifndef WF_CROP_H
#define WF_CROP_H

#include "wf_common.h"

namespace wf {

template <int Size, int Start, int Stop, int Step>
struct Cut {
  static_assert(0 <= Start && Start < Stop && Stop <= Size, "the part must lie in the map");
  Counter<Size> cell;
  Counter<Step> phase;

  bool keeps() const {
#pragma HLS inline
    return cell.value >= Start && cell.value < Stop && phase.value == 0;
  }

  // True if this cell was the last.
  bool next() {
#pragma HLS inline
    if (cell.value >= Start) phase.next();
    const bool last = cell.next();
    if (last) phase.value = 0;
    return last;
  }
};

template <class C>
void crop(typename Input<C>::Fifo& in, typename Output<C>::Fifo& out) {
  Cut<C::kBeatSize, C::kBeatStart, C::kBeatStop, C::kBeatStep> beat;
  Cut<C::kColumnSize, C::kColumnStart, C::kColumnStop, C::kColumnStep> column;
  Cut<C::kRowSize, C::kRowStart, C::kRowStop, C::kRowStep> row;
crop:
  for (int step = 0; step < C::kRowSize * C::kColumnSize * C::kBeatSize; ++step) {
#pragma HLS pipeline II=1 style=flp
    WF_TRIP("compute");
    Wide values[C::kInputLanes];
    Input<C>::read(in, values);
    if (beat.keeps() && column.keeps() && row.keeps()) Output<C>::write(out, values);
    if (beat.next() && column.next()) row.next();
  }
}

}  // namespace wf

#endif
