// Direct and depthwise convolution. A dense layer is a direct one on a single pixel.
#ifndef WF_CONVOLUTION_H
#define WF_CONVOLUTION_H

#include "wf_extend.h"
#include "wf_mac.h"
#include "wf_requantize.h"
#include "wf_trim.h"

namespace wf {

template <class C>
struct ConvolutionStep {
  using W = Window<C>;
  static constexpr int kOperandBits = C::kInputBits, kSumBits = C::kSumBits;
  static constexpr int kPixels = C::kWindowPixels, kFilters = C::kStepFilters;
  static constexpr int kGroups = C::kDepthwise ? C::kWindowChannels : 1;
  static constexpr int kTerms = C::kTapRows * C::kTapColumns * C::kWindowChannels / kGroups;
  static constexpr int kGroupPitch = 1, kTermPitch = kGroups;
  static constexpr int kSumSteps = W::kTapSteps * (C::kDepthwise ? 1 : W::kPartGroups);
  static constexpr int kWords = C::kRepeats * W::kGroups * W::kTapSteps;
  static constexpr Wide kSteps = W::Reads::kSteps;
};

// The sums of a step go on a few at a time, so that they can share their requantisers.
template <class C>
struct ConvolutionSums {
  using M = ConvolutionStep<C>;
  static constexpr int kBits = C::kSumBits, kOutputBits = kBits;
  static constexpr int kPixels = 1, kFilters = C::kOutputLanes, kHold = 1;
  static constexpr int kParts = Sums<M>::kLanes / kFilters;
  static constexpr int kGroups = M::kWords / M::kSumSteps * kParts;
  static constexpr int kKept = M::kPixels * C::kFilters / kFilters;
  static constexpr bool kMiddle = C::kPairs && !C::kOwnMiddle;
  static constexpr Wide kSteps = M::kSteps / M::kSumSteps * kParts;

  static int constant_lane(int lane) { return lane; }
  static Wide finish(Wide value) { return value; }
};

// The stages behind the window. Each is given its tables, or the queues that fill them.
template <class C, class Multiplied, class... Requantized>
void convolve(typename Operands<ConvolutionStep<C>>::Fifo& windows, typename Output<C>::Fifo& out,
              Multiplied& weights, Requantized&... requantized) {
#pragma HLS inline
  using M = ConvolutionStep<C>;
  typename Sums<M>::Fifo sums;
  typename Stream<C::kSumBits, C::kOutputLanes>::Fifo kept;
  multiply<C, M>(windows, sums, weights);
  trim<ConvolutionSums<C>>(sums, kept);
  constexpr int kPixels = C::kOutputLanes / C::kBiasLanes;
  requantize<C, kPixels, 1, C::kOutputValues / C::kOutputLanes>(kept, out, requantized...);
}

template <class C>
void convolution(typename Input<C>::Fifo& in, typename Output<C>::Fifo& out,
                 const Weights<C>& weights, const Biases<C>& biases, const Shifts<C>& shifts) {
#pragma HLS inline
  typename Operands<ConvolutionStep<C>>::Fifo windows;
  extended_window<C>(in, windows);
  convolve<C>(windows, out, weights, biases, shifts);
}

template <class C>
void convolution(typename Input<C>::Fifo& in, typename Output<C>::Fifo& out, Load& padding,
                 Load& limits, Load& weights, Load& biases) {
#pragma HLS inline
  typename Operands<ConvolutionStep<C>>::Fifo windows;
  extended_window<C>(in, windows, padding);
  convolve<C>(windows, out, weights, biases, limits);
}

}  // namespace wf

#endif
