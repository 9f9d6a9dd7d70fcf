// What every kernel shares: exact integers, counters and the FIFOs between stages.
//
// Each stage is one flat loop, pipelined at II 1, and a call of it handles one image. The pipelines
// flush (flp), so a result never waits for the next image. `C` is always a layer's Config.
#ifndef WF_COMMON_H
#define WF_COMMON_H

#ifndef AP_INT_MAX_W
#define AP_INT_MAX_W 4096
#endif
#include <ap_int.h>
#include <hls_stream.h>
#include <stdint.h>

#include <type_traits>

// The simulator defines these to count a stage's work, and to notice one that waits for ever.
#ifndef WF_SIM
#define WF_TRIP(stage)
#define WF_WATCH(stage, moved)
#endif

namespace wf {

// Values within one step. Whatever is stored or sent is an ap_int of its true width, and synthesis
// narrows the logic in between to match. g++ compiles and runs this far faster than ap_int sums.
using Wide = int64_t;

// A ROM's entry, narrowed when it is read. A large table of ap_int takes a compiler minutes, so
// those are only for RAMs, and for a synthesis that turns out to keep the unused bits.
template <int Bits>
#if defined(WF_NARROW_ROMS) || defined(WF_LOADED)
using Stored = ap_int<Bits>;
#else
using Stored = std::conditional_t<(Bits <= 16), std::conditional_t<(Bits <= 8), int8_t, int16_t>,
                                  std::conditional_t<(Bits <= 32), int32_t, int64_t>>;
#endif

// Words. The plan counts deeper memories as block RAM.
constexpr int kDeepestInLogic = 64;
#ifndef WF_URAM_DEPTH
#define WF_URAM_DEPTH 0x7fffffff  // RAMs of at least so many words go into UltraRAM
#endif

// A FIFO between stages. The simulator has its own, which g++ compiles faster.
#ifndef WF_SIM
template <class Beat>
using Queue = hls::stream<Beat>;
#endif

constexpr int min_of(int a, int b) { return a < b ? a : b; }
constexpr int max_of(int a, int b) { return a > b ? a : b; }
constexpr int ceil_div(int a, int b) { return (a + b - 1) / b; }
// Vitis HLS takes no recursion, so these two may be called only where a constant is required.
constexpr int gcd(int a, int b) { return b == 0 ? a : gcd(b, a % b); }
constexpr int bit_length(Wide value) { return value == 0 ? 0 : 1 + bit_length(value / 2); }

// The low bits of `value`, as a signed number.
template <int Bits>
Wide wrap(Wide value) {
#pragma HLS inline
  static_assert(Bits >= 1 && Bits <= 64, "a value must fit in 64 bits");
  return static_cast<Wide>(static_cast<uint64_t>(value) << (64 - Bits)) >> (64 - Bits);
}

inline Wide clip(Wide value, Wide low, Wide high) {
#pragma HLS inline
  return value < low ? low : value > high ? high : value;
}

// In place of `= {}`, which synthesis may turn into a loop of a cycle an element.
template <class Value, int Count>
void clear(Value (&values)[Count]) {
#pragma HLS inline
  for (int i = 0; i < Count; ++i) {
#pragma HLS unroll
    values[i] = 0;
  }
}

// Counts from 0 to Count - 1, round and round.
template <int Count>
struct Counter {
  static_assert(Count >= 1, "an unroll factor is larger than its loop");
  int value = 0;

  // True if this step was the last.
  bool next() {
#pragma HLS inline
    constexpr int kMask = (Wide(1) << bit_length(Count - 1)) - 1;
    const bool last = value == Count - 1;
    value = last ? 0 : (value + 1) & kMask;
    return last;
  }
};

// Beats of `Lanes` signed values. Vitis HLS allows a FIFO 4096 bits, so a wider beat takes several.
template <int Bits, int Lanes>
struct Stream {
  static constexpr int kBits = Bits;
  static constexpr int kLanes = Lanes;
  static constexpr int kParts = ceil_div(Lanes, 4096 / Bits);
  static constexpr int kPartLanes = ceil_div(Lanes, kParts);

  struct Part {
    ap_int<Bits> lanes[kPartLanes];
  };
  using Fifo = Queue<Part>[kParts];

  static void read(Fifo& fifo, Wide (&values)[Lanes]) {
#pragma HLS inline
    for (int p = 0; p < kParts; ++p) {
#pragma HLS unroll
      const Part& part = fifo[p].read();
      for (int i = 0; i < kPartLanes; ++i) {
#pragma HLS unroll
        if (p * kPartLanes + i < Lanes) values[p * kPartLanes + i] = part.lanes[i].to_int64();
      }
    }
  }

  // Keeps the low `Bits` bits of each value.
  static void write(Fifo& fifo, const Wide (&values)[Lanes]) {
#pragma HLS inline
    for (int p = 0; p < kParts; ++p) {
#pragma HLS unroll
      Part part;
      for (int i = 0; i < kPartLanes; ++i) {
#pragma HLS unroll
        part.lanes[i] = values[min_of(p * kPartLanes + i, Lanes - 1)];
      }
      fifo[p].write(part);
    }
  }
};

// What a layer's first stage takes from each input, and what its last stage gives.
template <class C>
using Input = Stream<C::kInputBits, C::kInputLanes>;
template <class C>
using Output = Stream<C::kOutputBits, C::kOutputLanes>;

}  // namespace wf

#endif
