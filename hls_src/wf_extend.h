// The window stage of a layer whose channels do not fill whole steps. Zeros make up the rest.
#ifndef WF_EXTEND_H
#define WF_EXTEND_H

#include "wf_window.h"

namespace wf {

template <class C>
void extend(typename Input<C>::Fifo& in, typename Incoming<Window<C>>::Fifo& out) {
  constexpr int kLanes = C::kInputLanes, kWord = C::kWindowChannels;
  static_assert(kWord % kLanes == 0 && C::kGivenChannels % kLanes == 0,
                "a beat's channels must divide both a step's and the map's");
  Wide word[kWord];
#pragma HLS array_partition variable=word complete
  clear(word);
  Counter<C::kChannels / kLanes> beat;
  Counter<kWord / kLanes> part;
extend:
  for (Wide step = 0; step < Wide(C::kHeight) * C::kWidth * C::kChannels / kLanes; ++step) {
#pragma HLS pipeline II=1 style=flp
    WF_TRIP("extend");
    Wide values[kLanes];
    clear(values);
    if (beat.value < C::kGivenChannels / kLanes) Input<C>::read(in, values);
    for (int i = 0; i < kWord; ++i) {
#pragma HLS unroll
      word[i] = i + kLanes < kWord ? word[(i + kLanes) % kWord] : values[i % kLanes];
    }
    beat.next();
    if (part.next()) Incoming<Window<C>>::write(out, word);
  }
}

template <class C, class... Padding>
std::enable_if_t<C::kGivenChannels != C::kChannels> extended_window(
    typename Input<C>::Fifo& in, typename Outgoing<Window<C>>::Fifo& out, Padding&... padding) {
#pragma HLS inline
  typename Incoming<Window<C>>::Fifo whole;
  extend<C>(in, whole);
  buffer<Window<C>>(whole, out, padding...);
}

template <class C, class... Padding>
std::enable_if_t<C::kGivenChannels == C::kChannels> extended_window(
    typename Input<C>::Fifo& in, typename Outgoing<Window<C>>::Fifo& out, Padding&... padding) {
#pragma HLS inline
  buffer<Window<C>>(in, out, padding...);
}

}  // namespace wf

#endif
