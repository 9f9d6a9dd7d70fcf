// How a stage takes trained values from the host, in a layer whose weights are loadable.
//
// Such a stage has a second form, which is given a queue of bytes in place of its tables. Between
// images it waits for bytes or for the next image. Its tables are static, and a reset keeps them.
// A table's words come in turn, each with its highest byte first, just as the RTL takes them.
#ifndef WF_LOAD_H
#define WF_LOAD_H

#include "wf_common.h"

namespace wf {

using Bytes = Stream<8, 1>;
using Load = Bytes::Fifo;

// Zero points and limits are a table of one word. Of a layer's limits, low and high come first.
constexpr int kSettingBits = 24;
template <int Count>
using Settings = Stored<kSettingBits>[1][Count];

// `Fixed`, unless the stage was given settings.
template <int Bits, int Place, int Fixed>
Wide setting() {
#pragma HLS inline
  return Fixed;
}

template <int Bits, int Place, int Fixed, class Table>
Wide setting(const Table& settings) {
#pragma HLS inline
  return wrap<Bits>(settings[0][Place]);
}

template <class C, class... Limits>
Wide limited(Wide value, const Limits&... limits) {
#pragma HLS inline
  return clip(value, setting<C::kOutputBits, 0, C::kLow>(limits...),
              setting<C::kOutputBits, 1, C::kHigh>(limits...));
}

// Waits for bytes or for an image, and says whether it was bytes.
template <class Fifo>
bool bytes_come(Load& load, Fifo& in) {
#pragma HLS inline
  bool bytes = false, image = false;
wait:
  while (!bytes && !image) {
#pragma HLS pipeline off
    bytes = !load[0].empty();
    image = !in[0].empty();
    WF_WATCH("a stage with weights", bytes || image);
  }
  return bytes;
}

// `Bits` bits of a word whose lowest byte is first, from bit `low` up.
template <int Bits, int Size>
Wide bits_of(const uint8_t (&word)[Size], int low) {
#pragma HLS inline
  static_assert(Bits <= 56, "a value and the rest of its first byte must fit in 64 bits");
  uint64_t bits = 0;
  for (int i = 0; i < (Bits + 14) / 8; ++i) {
#pragma HLS unroll
    if (low / 8 + i < Size) bits |= uint64_t(word[low / 8 + i]) << 8 * i;
  }
  return bits >> low % 8 & ((uint64_t(1) << Bits) - 1);
}

inline void put(int, int, Wide) {
#pragma HLS inline
}

template <class Entry, int Words>
void put(int word, int, Wide value, Entry (&table)[Words]) {
#pragma HLS inline
  table[word] = value;
}

template <class Entry, int Words, int Lanes>
void put(int word, int lane, Wide value, Entry (&table)[Words][Lanes]) {
#pragma HLS inline
  table[word][lane] = value;
}

// Each lane of a word has `Bits` for the first table, and above those `MoreBits` for any second.
template <int Words, int Lanes, int Bits, int MoreBits = 0, class First, class... Second>
void fill(Load& load, First& first, Second&... second) {
#pragma HLS inline
  constexpr int kPitch = Bits + MoreBits, kBytes = ceil_div(Lanes * kPitch, 8);
  uint8_t held[kBytes];
#pragma HLS array_partition variable=held complete
  clear(held);
  Counter<kBytes> byte;
  Counter<Words> word;
fill:
  for (int step = 0; step < Words * kBytes; ++step) {
#pragma HLS pipeline II=1 style=flp
    Wide given[1];
    Bytes::read(load, given);
    for (int i = kBytes - 1; i > 0; --i) {
#pragma HLS unroll
      held[i] = held[i - 1];
    }
    held[0] = given[0];
    if (!byte.next()) continue;
    for (int lane = 0; lane < Lanes; ++lane) {
#pragma HLS unroll
      put(word.value, lane, bits_of<Bits>(held, lane * kPitch), first);
      put(word.value, lane, bits_of<MoreBits>(held, lane * kPitch + Bits), second...);
    }
    word.next();
  }
}

template <int Count>
void fill_settings(Load& load, Settings<Count>& settings) {
#pragma HLS inline
#pragma HLS array_partition variable=settings complete dim=0
  fill<1, Count, kSettingBits>(load, settings);
}

// The RAM of a table [word][lane], which `C` and `Number` tell from all others. It is written thrice
// because a pragma cannot take its `impl` from a constant.
template <class C, int Number, class Table, int Words = std::extent<Table>::value>
std::enable_if_t<(Words >= WF_URAM_DEPTH), Table&> ram() {
#pragma HLS inline
  static Table table;
#pragma HLS array_reshape variable=table complete dim=2
#pragma HLS bind_storage variable=table type=ram_s2p impl=uram
  return table;
}

template <class C, int Number, class Table, int Words = std::extent<Table>::value>
std::enable_if_t<(Words > kDeepestInLogic && Words < WF_URAM_DEPTH), Table&> ram() {
#pragma HLS inline
  static Table table;
#pragma HLS array_reshape variable=table complete dim=2
#pragma HLS bind_storage variable=table type=ram_s2p impl=bram
  return table;
}

template <class C, int Number, class Table, int Words = std::extent<Table>::value>
std::enable_if_t<(Words <= kDeepestInLogic), Table&> ram() {
#pragma HLS inline
  static Table table;
#pragma HLS array_reshape variable=table complete dim=2
#pragma HLS bind_storage variable=table type=ram_s2p impl=lutram
  return table;
}

}  // namespace wf

#endif
