// The sum of two maps that share a scale. kOffset sets the zero points right.
#ifndef WF_ADD_H
#define WF_ADD_H

#include "wf_load.h"

namespace wf {

template <class C, class... Limits>
void add(typename Input<C>::Fifo& first, typename Input<C>::Fifo& second,
         typename Output<C>::Fifo& out, const Limits&... limits) {
  const Wide offset = setting<C::kInputBits + 3, 2, C::kOffset>(limits...);
add:
  for (int step = 0; step < C::kOutputValues / C::kInputLanes; ++step) {
#pragma HLS pipeline II=1 style=flp
    WF_TRIP("compute");
    Wide values[C::kInputLanes], others[C::kInputLanes];
    Input<C>::read(first, values);
    Input<C>::read(second, others);
    for (int i = 0; i < C::kInputLanes; ++i) {
#pragma HLS unroll
      values[i] = limited<C>(values[i] + others[i] + offset, limits...);
    }
    Output<C>::write(out, values);
  }
}

template <class C>
void add(typename Input<C>::Fifo& first, typename Input<C>::Fifo& second,
         typename Output<C>::Fifo& out, Load& limit_bytes) {
  static Settings<3> limits;
  while (bytes_come(limit_bytes, first)) fill_settings<3>(limit_bytes, limits);
  add<C>(first, second, out, limits);
}

}  // namespace wf

#endif
