// The window stage: a line buffer that gives each position's cells, a few taps to a step.
#ifndef WF_WINDOW_H
#define WF_WINDOW_H

#include "wf_buffer.h"

namespace wf {

template <class C>
struct Window : Layout {
  static constexpr const char* kWriteStage = "write";
  static constexpr const char* kReadStage = "window";
  static constexpr int kBits = C::kInputBits, kRows = C::kBufferRows;
  static constexpr int kHeight = C::kHeight, kWidth = C::kWidth, kChannels = C::kChannels;
  static constexpr int kPadTop = C::kPadTop, kPadLeft = C::kPadLeft, kPadValue = C::kPadValue;

  static constexpr int kGroups = kChannels / C::kWindowChannels;
  // The channels may be in parts, each of which has all its repeats before the next is read.
  static constexpr int kPartGroups = kGroups / C::kChannelParts;
  // A window may be made of overlapping pieces, kPieceStep cells apart, which are read in turn.
  static constexpr int kPieces = C::kPieceRows * C::kPieceColumns, kPieceStep = C::kPieceStep;
  static constexpr int kPieceHeight = C::kWindowRows - (C::kPieceRows - 1) * kPieceStep;
  static constexpr int kPieceWidth = C::kWindowColumns - (C::kPieceColumns - 1) * kPieceStep;
  static constexpr int kRowStep = C::kTapRows * C::kDilationRows;
  static constexpr int kColumnStep = C::kTapColumns * C::kDilationColumns;
  static constexpr int kRowSteps = ceil_div(kPieceHeight, kRowStep);
  static constexpr int kColumnSteps = ceil_div(kPieceWidth, kColumnStep);
  static constexpr int kTapSteps = kRowSteps * kColumnSteps;
  static constexpr int kPixelGroups = C::kPositionColumns / C::kWindowPixels;

  using Written = Box<1, C::kWritePixels, C::kWindowChannels>;
  using Writes = Nest<Loop<kWidth / C::kWritePixels, 0, C::kWritePixels, 0>,
                      Loop<kGroups, 0, 0, C::kWindowChannels>>;

  using Read =
      Box<C::kTapRows, C::kTapColumns, C::kWindowChannels, C::kWindowPixels, C::kStrideColumns>;
  using Reads = Nest<Loop<C::kPositionRows, C::kStrideRows, 0, 0>,
                     Loop<kPixelGroups, 0, C::kWindowPixels * C::kStrideColumns, 0>,
                     Loop<C::kChannelParts, 0, 0, kPartGroups * C::kWindowChannels>,
                     Loop<C::kRepeats, 0, 0, 0>,
                     Loop<kPartGroups, 0, 0, C::kWindowChannels>,
                     Loop<C::kPieceRows, kPieceStep, 0, 0>,
                     Loop<C::kPieceColumns, 0, kPieceStep, 0>,
                     Loop<kRowSteps, kRowStep, 0, 0>,
                     Loop<kColumnSteps, 0, kColumnStep, 0>>;

  static_assert(kRows >= min_of(C::kWindowRows, kHeight), "the line buffer must hold a window");
  static_assert(kPieceHeight % C::kTapRows == 0 && kPieceWidth % C::kTapColumns == 0,
                "a step's taps must divide the window");
  static_assert((C::kDilationRows == 1 || C::kTapRows == 1) &&
                    (C::kDilationColumns == 1 || C::kTapColumns == 1),
                "a step covers one tap along a dilated axis");
  static_assert(C::kPositionColumns % C::kWindowPixels == 0, "a step's pixels must divide a row");
  static_assert(C::kWritePixels == 1 || kGroups == 1,
                "a beat holds several pixels only if it holds all their channels");
};

}  // namespace wf

#endif
