// A 3x3 convolution by F(2x2, 3x3) or F(4x4, 3x3), equal to the direct one bit for bit.
//
// The transforms are narrower than the multipliers and loop in another order, so a regroup stage
// stands on each side of those. A third puts the output tiles back into raster order.
// Each 3x3 piece of a larger kernel counts as further channels.
#ifndef WF_WINOGRAD_H
#define WF_WINOGRAD_H

#include "wf_mac.h"
#include "wf_requantize.h"
#include "wf_transforms.h"
#include "wf_trim.h"
#include "wf_window.h"

namespace wf {

// The shapes of one layer's stages, in the order of the chain.
template <class C>
struct Winograd {
  static constexpr int kSize = C::kTile + 2, kElements = kSize * kSize;
  static constexpr int kTileCount = C::kPositionRows * C::kPositionColumns;
  static constexpr int kFilterGroups = C::kFilterGroups;  // the last may be part full
  static constexpr int kDepth = C::kChannels * Window<C>::kPieces;
  static constexpr int kElementGroups = kElements / C::kStepElements;
  static constexpr int kChannelGroups = kDepth / C::kStepChannels;
  static constexpr int kOperandWidth = C::kInputBits + InputTransform<C::kTile>::kGrowth;
  static constexpr int kSumWidth = C::kSumBits + OutputTransform<C::kTile>::kGrowth;
  // A tile's side, and its columns a beat, after the optional 2x2 maximum.
  static constexpr int kSide = C::kFusedPool ? C::kTile / 2 : C::kTile;
  static constexpr int kBeatColumns = ceil_div(C::kOutputColumns, C::kFusedPool ? 2 : 1);

  static_assert(kSumWidth <= 57, "the output transform must fit in 64 bits");
  static_assert(kElements % C::kStepElements == 0, "a step's elements must divide the tile");
  static_assert(C::kFilters % C::kOutputFilters == 0, "a beat's filters must divide the layer's");

  // Columns come in, and rows go out.
  struct Inward {
    using Transform = InputTransform<C::kTile>;
    static constexpr const char* kFirstStage = "input_transform";
    static constexpr const char* kSecondStage = "input_transform_rows";
    static constexpr Wide kTiles = Wide(kTileCount) * kDepth / C::kWindowChannels;
    static constexpr int kLanes = C::kWindowChannels;
    static constexpr int kLinesIn = C::kTapColumns, kLinesOut = C::kTapColumns;
    static constexpr int kLinePitch = 1, kCellPitch = kLinesIn;
    static constexpr int kBitsIn = C::kInputBits, kBitsOut = kOperandWidth;
    static constexpr int kHalfBits = kBitsIn + Transform::kHalfGrowth;
  };

  // A row of this map is a tile, which is read once for each group of filters.
  struct ToMultipliers : Layout {
    static constexpr const char* kWriteStage = "input_regroup_write";
    static constexpr const char* kReadStage = "input_regroup";
    static constexpr int kBits = kOperandWidth;
    static constexpr int kHeight = kTileCount, kWidth = kElements, kChannels = kDepth;
    using Written = Box<1, C::kTapColumns * kSize, C::kWindowChannels>;
    using Writes = Nest<Loop<kDepth / C::kWindowChannels, 0, 0, C::kWindowChannels>,
                        Loop<kSize / C::kTapColumns, 0, Written::kColumns, 0>>;
    using Read = Box<1, C::kStepElements, C::kStepChannels>;
    using Reads = Nest<Loop<kHeight, 1, 0, 0>,
                       Loop<kFilterGroups, 0, 0, 0>,
                       Loop<kElementGroups, 0, C::kStepElements, 0>,
                       Loop<kChannelGroups, 0, 0, C::kStepChannels>>;
    static constexpr int kRows = bands_for(Writes::kSteps, Reads::Inner::kSteps);
  };

  struct Step {
    static constexpr int kOperandBits = kOperandWidth, kSumBits = kSumWidth;
    static constexpr int kPixels = 1, kGroups = C::kStepElements;
    static constexpr int kFilters = C::kStepFilters, kTerms = C::kStepChannels;
    static constexpr int kGroupPitch = kTerms, kTermPitch = 1;
    static constexpr int kSumSteps = kChannelGroups;
    static constexpr int kWords = kFilterGroups * kElementGroups * kChannelGroups;
    static constexpr Wide kSteps = Wide(kTileCount) * kWords;
  };

  // A row of this map is a tile's sums for one group of filters.
  struct FromMultipliers : Layout {
    static constexpr const char* kWriteStage = "output_regroup_write";
    static constexpr const char* kReadStage = "output_regroup";
    static constexpr int kBits = kSumWidth, kHeight = kTileCount * kFilterGroups;
    static constexpr int kWidth = kElements, kChannels = C::kStepFilters;
    using Written = Box<1, C::kStepElements, kChannels>;
    using Writes = Nest<Loop<kElementGroups, 0, C::kStepElements, 0>>;
    using Read = Box<1, C::kOutputRows * kSize, C::kOutputFilters>;
    using Reads = Nest<Loop<kHeight, 1, 0, 0>,
                       Loop<kChannels / C::kOutputFilters, 0, 0, C::kOutputFilters>,
                       Loop<kSize / C::kOutputRows, 0, Read::kColumns, 0>>;
    static constexpr int kRows = bands_for(kElementGroups * kChannelGroups, Reads::Inner::kSteps);
  };

  // Rows come in, and columns go out.
  struct Outward {
    using Transform = OutputTransform<C::kTile>;
    static constexpr const char* kFirstStage = "output_transform";
    static constexpr const char* kSecondStage = "output_transform_columns";
    static constexpr Wide kTiles = Wide(kTileCount) * kFilterGroups * C::kStepFilters / C::kOutputFilters;
    static constexpr int kLanes = C::kOutputFilters;
    static constexpr int kLinesIn = C::kOutputRows, kLinesOut = C::kOutputColumns;
    static constexpr int kLinePitch = kSize, kCellPitch = 1;
    static constexpr int kBitsIn = kSumWidth, kHalfBits = kSumWidth, kBitsOut = kSumWidth;
  };

  static constexpr int kTileBeats = C::kTile / C::kOutputColumns;
  static constexpr Wide kBeats = Wide(kTileCount) * C::kFilters / C::kOutputFilters * kTileBeats;

  // The transform is linear, so what the pairs added can come off behind it, where values are fewest.
  struct Trimmed {
    static constexpr int kBits = kSumWidth, kOutputBits = C::kSumBits;
    static constexpr int kPixels = C::kOutputColumns * C::kTile, kFilters = C::kOutputFilters;
    static constexpr int kParts = 1, kHold = kTileBeats, kKept = C::kFilters / kFilters;
    static constexpr int kGroups = kFilterGroups * C::kStepFilters / kFilters;
    static constexpr bool kMiddle = C::kPairs;
    static constexpr Wide kSteps = Outward::kTiles * kTileBeats;

    // Values are [column][row][filter] here, and the ROM's [row][column][filter].
    static int constant_lane(int lane) {
      const int column = lane / kFilters / C::kTile, row = lane / kFilters % C::kTile;
      return (row * C::kOutputColumns + column) * kFilters + lane % kFilters;
    }
    static Wide finish(Wide value) { return OutputTransform<C::kTile>::divided(value); }
  };

  using Results = Stream<C::kOutputBits, Transformed<Outward>::kLanes>;

  // The output map in whole tiles. What the edge tiles hold beyond the true map is dropped.
  struct Raster : Layout {
    static constexpr const char* kWriteStage = "raster_write";
    static constexpr const char* kReadStage = "raster";
    static constexpr int kBits = C::kOutputBits, kChannels = C::kFilters;
    static constexpr int kHeight = C::kPositionRows * kSide, kWidth = C::kPositionColumns * kSide;
    static constexpr int kCropBottom = kHeight - C::kOutputHeight;
    static constexpr int kCropRight = kWidth - C::kOutputWidth;
    using Written = Box<kSide, kBeatColumns, C::kOutputFilters>;
    using Writes = Nest<Loop<C::kPositionColumns, 0, kSide, 0>,
                        Loop<kChannels / C::kOutputFilters, 0, 0, C::kOutputFilters>,
                        Loop<kSide / kBeatColumns, 0, kBeatColumns, 0>>;
    using Read = Box<1, C::kRasterPixels, C::kRasterFilters>;
    using Reads = Nest<Loop<kHeight, 1, 0, 0>,
                       Loop<kWidth / C::kRasterPixels, 0, C::kRasterPixels, 0>,
                       Loop<kChannels / C::kRasterFilters, 0, 0, C::kRasterFilters>>;
    // A band is written at the multipliers' pace.
    static constexpr int kRows =
        kSide * bands_for(C::kPositionColumns * Step::kWords, kSide * Reads::Inner::kSteps);
  };
};

// The 2x2 maxima of tiles that come as [column][row][filter]. A lone column waits for its partner.
template <class C>
void pool_tiles(typename Winograd<C>::Results::Fifo& in,
                typename Incoming<typename Winograd<C>::Raster>::Fifo& out) {
  using W = Winograd<C>;
  using Pooled = Incoming<typename W::Raster>;
  constexpr int kFilters = C::kOutputFilters, kPair = min_of(C::kOutputColumns, 2);
  Accumulator<true, C::kOutputBits, Pooled::kLanes, 2 / kPair> accumulator;
pool_tiles:
  for (Wide step = 0; step < W::kBeats; ++step) {
#pragma HLS pipeline II=1 style=flp
    WF_TRIP("pool");
    Wide values[W::Results::kLanes], maxima[Pooled::kLanes];
    W::Results::read(in, values);
    for (int i = 0; i < Pooled::kLanes; ++i) {
#pragma HLS unroll
      const int column = i / kFilters / W::kSide * kPair, row = i / kFilters % W::kSide * 2;
      const int left = (column * C::kTile + row) * kFilters + i % kFilters;
      const int right = left + (kPair - 1) * C::kTile * kFilters;
      maxima[i] = combine<true>(combine<true>(values[left], values[left + kFilters]),
                                combine<true>(values[right], values[right + kFilters]));
    }
    if (accumulator.add(maxima)) Pooled::write(out, maxima);
  }
}

// From windows to requantised tiles. Each stage is given its tables, or the queues that fill them:
// the last one its biases and shifts, or those two and its limits. Only pairs have `constants`.
template <class C, class Multiplied, class First, class Second, class... Constants>
void convolve_tiles(typename Outgoing<Window<C>>::Fifo& windows,
                    typename Winograd<C>::Results::Fifo& out, Multiplied& weights, First& first,
                    Second& second, Constants&... constants) {
#pragma HLS inline
  using W = Winograd<C>;
  using Inward = typename W::Inward;
  using Outward = typename W::Outward;
  typename HalfTransformed<Inward>::Fifo half_inputs;
  typename Transformed<Inward>::Fifo inputs;
  typename Operands<typename W::Step>::Fifo operands;
  typename Sums<typename W::Step>::Fifo sums;
  typename Untransformed<Outward>::Fifo summed_rows;
  typename HalfTransformed<Outward>::Fifo half_outputs;
  typename Transformed<Outward>::Fifo outputs;
  typename Stream<C::kSumBits, W::Results::kLanes>::Fifo kept;
  first_pass<Inward>(windows, half_inputs);
  second_pass<Inward>(half_inputs, inputs);
  buffer<typename W::ToMultipliers>(inputs, operands);
  multiply<C, typename W::Step>(operands, sums, weights);
  buffer<typename W::FromMultipliers>(sums, summed_rows);
  first_pass<Outward>(summed_rows, half_outputs);
  second_pass<Outward>(half_outputs, outputs);
  trim<typename W::Trimmed>(outputs, kept, constants...);
  requantize<C, C::kOutputColumns * C::kTile, W::kTileBeats, W::kBeats>(kept, out, first, second);
}

template <class C, class... Constants>
void winograd_tiles(typename Input<C>::Fifo& in, typename Winograd<C>::Results::Fifo& out,
                    const Weights<C>& weights, const Biases<C>& biases, const Shifts<C>& shifts,
                    const Constants&... constants) {
#pragma HLS inline
  typename Outgoing<Window<C>>::Fifo windows;
  buffer<Window<C>>(in, windows);
  convolve_tiles<C>(windows, out, weights, biases, shifts, constants...);
}

template <class C, class... Constants>
void winograd_tiles(typename Input<C>::Fifo& in, typename Winograd<C>::Results::Fifo& out,
                    Load& padding, Load& limits, Load& weights, Load& biases,
                    Constants&... constants) {
#pragma HLS inline
  typename Outgoing<Window<C>>::Fifo windows;
  buffer<Window<C>>(in, windows, padding);
  convolve_tiles<C>(windows, out, weights, biases, limits, constants...);
}

template <class C, class... Trained>
void winograd(typename Input<C>::Fifo& in, typename Output<C>::Fifo& out, Trained&... trained) {
#pragma HLS inline
  typename Winograd<C>::Results::Fifo tiles;
  winograd_tiles<C>(in, tiles, trained...);
  buffer<typename Winograd<C>::Raster>(tiles, out);
}

template <class C, class... Trained>
void winograd_pooled(typename Input<C>::Fifo& in, typename Output<C>::Fifo& out,
                     Trained&... trained) {
#pragma HLS inline
  typename Winograd<C>::Results::Fifo tiles;
  typename Incoming<typename Winograd<C>::Raster>::Fifo pooled;
  winograd_tiles<C>(in, tiles, trained...);
  pool_tiles<C>(tiles, pooled);
  buffer<typename Winograd<C>::Raster>(pooled, out);
}

}  // namespace wf

#endif
