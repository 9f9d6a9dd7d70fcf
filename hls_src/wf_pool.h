// Max and average pooling of any shape. The window pads with a value that changes no result.
#ifndef WF_POOL_H
#define WF_POOL_H

#include "wf_accumulator.h"
#include "wf_mean.h"
#include "wf_window.h"

namespace wf {

// How many of `taps` cells from `start` lie in a map of `size`.
inline Wide cells_inside(Wide start, int taps, int size) {
#pragma HLS inline
  return clip(start + taps, 0, size) - clip(start, 0, size);
}

// The cells that count in the mean at one output position.
template <class C>
Wide cells_counted(int row, int column) {
#pragma HLS inline
  const Wide rows = cells_inside(row * C::kStrideRows - C::kPadTop, C::kWindowRows, C::kHeight);
  const Wide columns =
      cells_inside(column * C::kStrideColumns - C::kPadLeft, C::kWindowColumns, C::kWidth);
  return wrap<bit_length(C::kWindowRows) + 1>(rows) *
         wrap<bit_length(C::kWindowColumns) + 1>(columns);
}

template <class C>
void reduce(typename Outgoing<Window<C>>::Fifo& in, typename Output<C>::Fifo& out) {
  using W = Window<C>;
  constexpr int kBits = C::kInputBits, kCells = C::kWindowRows * C::kWindowColumns;
  constexpr int kTaps = C::kTapRows * C::kTapColumns, kChannels = C::kWindowChannels;
  Accumulator<C::kMaximum, pooled_bits(C::kMaximum, kBits, kCells), C::kOutputLanes, W::kTapSteps>
      accumulator;
  Counter<W::kGroups> group;
  Counter<W::kPixelGroups> column;
  Counter<C::kPositionRows> row;
reduce:
  for (Wide step = 0; step < W::Reads::kSteps; ++step) {
#pragma HLS pipeline II=1 style=flp
    WF_TRIP("compute");
    Wide values[W::Read::kLanes], results[C::kOutputLanes];
    Outgoing<W>::read(in, values);
    for (int i = 0; i < C::kOutputLanes; ++i) {
#pragma HLS unroll
      const int first = i / kChannels * kTaps * kChannels + i % kChannels;
      results[i] = values[first];
      for (int tap = 1; tap < kTaps; ++tap) {
#pragma HLS unroll
        results[i] = combine<C::kMaximum>(results[i], values[first + tap * kChannels]);
      }
    }
    if (!accumulator.add(results)) continue;
    for (int i = 0; i < (C::kMaximum ? 0 : C::kOutputLanes); ++i) {
#pragma HLS unroll
      const int pixel = column.value * C::kWindowPixels + i / kChannels;
      results[i] = C::kCountVaries
                       ? mean<kBits, kCells>(results[i], cells_counted<C>(row.value, pixel))
                       : fixed_mean<kBits, kCells>(results[i]);
    }
    Output<C>::write(out, results);
    if (group.next() && column.next()) row.next();
  }
}

template <class C, class... Padding>
void pool(typename Input<C>::Fifo& in, typename Output<C>::Fifo& out, Padding&... padding) {
#pragma HLS inline
  typename Outgoing<Window<C>>::Fifo windows;
  buffer<Window<C>>(in, windows, padding...);
  reduce<C>(windows, out);
}

}  // namespace wf

#endif
