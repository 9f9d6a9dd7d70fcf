// A ring of rows that takes a map in one order and gives it in another. The window stage and each
// regroup stage are this kernel, with a layout `L` that derives from Layout and adds:
//
//   kBits, kHeight, kWidth, kChannels   the map
//   kRows                               the rows that the ring holds
//   Written, Writes   the Box that a beat fills, and the Nest that covers one band of its rows
//   Read, Reads       the Box that a step gives, and the Nest that covers an image
//   kWriteStage, kReadStage             the names under which the simulator counts them
#ifndef WF_BUFFER_H
#define WF_BUFFER_H

#include "wf_cursor.h"
#include "wf_load.h"

namespace wf {

// Trips from a write until the reader may see it, which leaves the RAM time to take it.
constexpr int kSettle = 3;

// Lanes are [column][row][channel] when written, and [pixel][row][column][channel] when read.
template <int Rows, int Columns, int Channels, int Pixels = 1, int PixelStride = 0>
struct Box {
  static constexpr int kRows = Rows, kColumns = Columns, kChannels = Channels;
  static constexpr int kPixels = Pixels, kPixelStride = PixelStride;
  static constexpr int kSpan = (Pixels - 1) * PixelStride + Columns;
  static constexpr int kLanes = Pixels * Rows * Columns * Channels;
};

struct Layout {
  // Reading starts this far above and left of the map. Cells outside it hold kPadValue.
  static constexpr int kPadTop = 0, kPadLeft = 0, kPadValue = 0;
  // Reads that start in so many last rows or columns are dropped. Only for an unpadded map.
  static constexpr int kCropBottom = 0, kCropRight = 0;
};

template <class L>
using Incoming = Stream<L::kBits, L::Written::kLanes>;
template <class L>
using Outgoing = Stream<L::kBits, L::Read::kLanes>;

// Bands enough that the slower side never waits, given each side's steps for one. Long bands get
// two in any case: another would cost much memory, and save at most kSettle trips a band.
constexpr int bands_for(int writes, int reads) {
  const int slower = max_of(writes, reads);
  return slower > 100 * kSettle ? 2 : ceil_div(writes + kSettle + reads, slower);
}

constexpr int divisor_from(int least, int number) {
  return number % least == 0 || least > number ? least : divisor_from(least + 1, number);
}

// The banks. A step reads each at most once, and a beat fills whole ones at one address.
// kernels/banks.py gives the plan the same shapes.
template <class L>
struct Banks {
  using Written = typename L::Written;
  using Read = typename L::Read;

  static constexpr int kWord = gcd(Written::kChannels, Read::kChannels);  // channels that stay together
  static constexpr int kRows = divisor_from(max_of(Written::kRows, Read::kRows), L::kRows);
  static constexpr int kColumns = ceil_div(Read::kSpan, Written::kColumns) * Written::kColumns;
  static constexpr int kWords = max_of(Written::kChannels, Read::kChannels) / kWord;

  static constexpr int kColumnPitch = L::kChannels / (kWords * kWord);
  static constexpr int kRowPitch = ceil_div(L::kWidth, kColumns) * kColumnPitch;
  static constexpr int kDepth = L::kRows / kRows * kRowPitch;
  // Holds any coordinate or offset, padding included.
  static constexpr int kIndexBits =
      2 + bit_length(Wide(kDepth) + L::kHeight + L::kRows + L::kPadTop + L::Reads::kRowSpan +
                     Wide(L::kWidth + L::kPadLeft + L::Reads::kColumnSpan) * L::kChannels);

  static_assert(kRows <= L::kRows, "the buffer has fewer rows than one step reads");
  static_assert(kRows % Written::kRows == 0 && L::kHeight % Written::kRows == 0,
                "the map and the buffer must hold whole bands of rows");
  static_assert(kWord == min_of(Written::kChannels, Read::kChannels),
                "one side's channels must be a whole number of the other's");
  static_assert(L::kChannels % (kWords * kWord) == 0, "a step's channels must divide the map's");
  static_assert(L::kWidth % Written::kColumns == 0, "a beat's pixels must divide the map's width");

  using Cells = ap_int<L::kBits>[kRows][kColumns][kWords][kDepth][kWord];
};

template <class L>
struct Place {
  using B = Banks<L>;
  Axis<B::kRows, B::kRowPitch, L::kRows / B::kRows, B::kIndexBits> row;
  Axis<B::kColumns, B::kColumnPitch, 0, B::kIndexBits> column;
  Axis<B::kWords, 1, 0, B::kIndexBits> word;

  constexpr Place(int top, int left) : row(top), column(left), word(0) {}

  template <int Rows, int Columns, int Channels>
  void move() {
#pragma HLS inline
    row.template move<Rows>();
    column.template move<Columns>();
    word.template move<Channels / B::kWord>();
  }

  // Takes one step of `nest`. After its last one, goes to where it began but `Rows` further down.
  template <int Rows, class N>
  bool follow(N& nest) {
#pragma HLS inline
    const bool last = nest.next(*this);
    if (last) move<Rows - N::kRowSpan, -N::kColumnSpan, -N::kChannelSpan>();
    return last;
  }
};

template <class L>
void store(typename Banks<L>::Cells& cells, const Place<L>& at,
           const Wide (&values)[L::Written::kLanes]) {
#pragma HLS inline
  using B = Banks<L>;
  using Box = typename L::Written;
  const int address = at.row.offset + at.column.offset + at.word.offset;
  for (int r = 0; r < B::kRows; ++r) {
#pragma HLS unroll
    if (at.row.cell_in(r) >= Box::kRows) continue;
    for (int c = 0; c < B::kColumns; ++c) {
#pragma HLS unroll
      if (at.column.cell_in(c) >= Box::kColumns) continue;
      const int first = (c % Box::kColumns * Box::kRows + r % Box::kRows) * Box::kChannels;
      for (int w = 0; w < B::kWords; ++w) {
#pragma HLS unroll
        if (at.word.cell_in(w) >= Box::kChannels / B::kWord) continue;
        for (int i = 0; i < B::kWord; ++i) {
#pragma HLS unroll
          cells[r][c][w][address][i] = values[first + (w * B::kWord + i) % Box::kChannels];
        }
      }
    }
  }
}

// Reads by bank and then sorts into lanes, so that synthesis sees one access to each memory.
template <class L>
void load(const typename Banks<L>::Cells& cells, const Place<L>& at, Wide pad_value,
          Wide (&values)[L::Read::kLanes]) {
#pragma HLS inline
  using B = Banks<L>;
  using Box = typename L::Read;
  Wide banked[B::kRows][B::kColumns][Box::kChannels];
#pragma HLS array_partition variable=banked complete dim=0
  for (int r = 0; r < B::kRows; ++r) {
#pragma HLS unroll
    if (at.row.cell_in(r) >= Box::kRows) continue;
    const int row = at.row.index + at.row.cell_in(r);
    for (int c = 0; c < B::kColumns; ++c) {
#pragma HLS unroll
      if (at.column.cell_in(c) >= Box::kSpan) continue;
      const int column = at.column.index + at.column.cell_in(c);
      const bool inside = row >= 0 && row < L::kHeight && column >= 0 && column < L::kWidth;
      const int address = at.row.offset_in(r) + at.column.offset_in(c) + at.word.offset;
      for (int w = 0; w < B::kWords; ++w) {
#pragma HLS unroll
        if (at.word.cell_in(w) >= Box::kChannels / B::kWord) continue;
        for (int i = 0; i < B::kWord; ++i) {
#pragma HLS unroll
          banked[r][c][(w * B::kWord + i) % Box::kChannels] =
              inside ? cells[r][c][w][address][i].to_int64() : pad_value;
        }
      }
    }
  }
  int lane = 0;
  for (int p = 0; p < Box::kPixels; ++p) {
#pragma HLS unroll
    for (int r = 0; r < Box::kRows; ++r) {
#pragma HLS unroll
      for (int c = 0; c < Box::kColumns; ++c) {
#pragma HLS unroll
        const int row = at.row.bank_of(r), column = at.column.bank_of(p * Box::kPixelStride + c);
        for (int i = 0; i < Box::kChannels; ++i) {
#pragma HLS unroll
          values[lane++] = banked[row][column][i];
        }
      }
    }
  }
}

// How far the writer has come: every row above `row`, and the band there left of `column`.
struct Mark {
  int row, column;
};

// A read that lies wholly in the padding still waits for its image to begin.
template <class L>
bool has_arrived(const Place<L>& at, Mark written) {
#pragma HLS inline
  const int row = clip(at.row.index + L::Read::kRows, 1, L::kHeight) - 1;
  const int column = max_of(at.column.index + L::Read::kSpan - 1, 0);
  return row < written.row || (row < written.row + L::Written::kRows && column < written.column);
}

// The test comes a RAM's latency before the write, which may cost the loop its II. Without the test
// a full output stops the writing side too. That is safe only in a pipeline that has no branches.
template <class Fifo>
bool may_give(Fifo& fifo) {
#pragma HLS inline
#ifdef WF_BLOCKING_WRITES
  (void)fifo;
  return true;
#else
  return !fifo.full();
#endif
}

template <class L>
Wide padding_of() {
#pragma HLS inline
  return L::kPadValue;
}

// The stage never rests between images, so it takes a byte of its setting on any trip.
template <class L>
Wide padding_of(Load& bytes) {
#pragma HLS inline
  static_assert(8 * kSettle >= kSettingBits, "the simulator needs the setting by the first read");
  static ap_int<L::kBits> value;
  if (!bytes[0].empty()) {
    Wide byte[1];
    Bytes::read(bytes, byte);
    value = value.to_int64() * 256 + (byte[0] & 255);
  }
  return value.to_int64();
}

// A trip writes, reads or does both, and neither side blocks the other. The writer runs on into
// the next image as rows come free, which is why its state outlives the call.
template <class L, class... Padding>
void pass_through(typename Banks<L>::Cells& cells, typename Incoming<L>::Fifo& in,
                  typename Outgoing<L>::Fifo& out, Padding&... padding) {
#pragma HLS inline
  constexpr int kBand = L::Written::kRows;
  static Place<L> writer(0, 0), reader(-L::kPadTop, -L::kPadLeft);
  static typename L::Writes writes;
#pragma HLS reset variable=writer
#pragma HLS reset variable=reader
#pragma HLS reset variable=writes
  typename L::Reads reads;

  Mark marks[kSettle];
#pragma HLS array_partition variable=marks complete
  for (int i = 0; i < kSettle; ++i) {
#pragma HLS unroll
    marks[i] = {writer.row.index, writes.column};
  }

  bool reading = true;
buffer:
  while (reading || writer.row.index < L::kHeight) {
#pragma HLS pipeline II=1 style=flp
#pragma HLS dependence variable=cells inter RAW distance=kSettle true
#pragma HLS dependence variable=cells intra false
    const Wide pad_value = padding_of<L>(padding...);
    const int oldest = reading ? clip(reads.row - L::kPadTop, 0, L::kHeight) : L::kHeight;
    const bool read = reading && has_arrived(reader, marks[kSettle - 1]) && may_give(out[0]);
    const bool write = writer.row.index + kBand <= oldest + L::kRows && !in[0].empty();
    WF_WATCH(L::kReadStage, read || write);
    if (read) {
      WF_TRIP(L::kReadStage);
      Wide values[L::Read::kLanes];
      load<L>(cells, reader, pad_value, values);
      const bool cropped =
          (L::kCropBottom != 0 && reader.row.index >= L::kHeight - L::kCropBottom) ||
          (L::kCropRight != 0 && reader.column.index >= L::kWidth - L::kCropRight);
      if (!cropped) Outgoing<L>::write(out, values);
      reading = !reader.template follow<L::kHeight>(reads);
    }
    if (write) {
      WF_TRIP(L::kWriteStage);
      Wide values[L::Written::kLanes];
      Incoming<L>::read(in, values);
      store<L>(cells, writer, values);
      writer.template follow<kBand>(writes);
    }
    for (int i = kSettle - 1; i > 0; --i) {
#pragma HLS unroll
      marks[i] = marks[i - 1];
    }
    marks[0] = {writer.row.index, writes.column};
  }
  writer.row.index -= L::kHeight;
  reader.row.index -= L::kHeight;
}

// The stage. It is written thrice because a pragma cannot take its `impl` from a constant.
template <class L, class... Padding>
std::enable_if_t<(Banks<L>::kDepth >= WF_URAM_DEPTH)> buffer(
    typename Incoming<L>::Fifo& in, typename Outgoing<L>::Fifo& out, Padding&... padding) {
  static typename Banks<L>::Cells cells;
#pragma HLS array_partition variable=cells complete dim=1
#pragma HLS array_partition variable=cells complete dim=2
#pragma HLS array_partition variable=cells complete dim=3
#pragma HLS array_reshape variable=cells complete dim=5
#pragma HLS bind_storage variable=cells type=ram_s2p impl=uram
  pass_through<L>(cells, in, out, padding...);
}

template <class L, class... Padding>
std::enable_if_t<(Banks<L>::kDepth > kDeepestInLogic && Banks<L>::kDepth < WF_URAM_DEPTH)> buffer(
    typename Incoming<L>::Fifo& in, typename Outgoing<L>::Fifo& out, Padding&... padding) {
  static typename Banks<L>::Cells cells;
#pragma HLS array_partition variable=cells complete dim=1
#pragma HLS array_partition variable=cells complete dim=2
#pragma HLS array_partition variable=cells complete dim=3
#pragma HLS array_reshape variable=cells complete dim=5
#pragma HLS bind_storage variable=cells type=ram_s2p impl=bram
  pass_through<L>(cells, in, out, padding...);
}

template <class L, class... Padding>
std::enable_if_t<(Banks<L>::kDepth <= kDeepestInLogic)> buffer(
    typename Incoming<L>::Fifo& in, typename Outgoing<L>::Fifo& out, Padding&... padding) {
  static typename Banks<L>::Cells cells;
#pragma HLS array_partition variable=cells complete dim=1
#pragma HLS array_partition variable=cells complete dim=2
#pragma HLS array_partition variable=cells complete dim=3
#pragma HLS array_reshape variable=cells complete dim=5
#pragma HLS bind_storage variable=cells type=ram_s2p impl=lutram
  pass_through<L>(cells, in, out, padding...);
}

}  // namespace wf

#endif
