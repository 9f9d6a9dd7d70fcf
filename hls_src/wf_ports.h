// Between a layer's AXI-Stream ports and its stages, whose beats may hold other numbers of values.
// On a port each value is sign-extended to a field of 8 or 16 bits, and the first is lowest.
#ifndef WF_PORTS_H
#define WF_PORTS_H

#include "wf_load.h"

namespace wf {

constexpr int field_bits(int bits) { return bits <= 8 ? 8 : 16; }

// Read and written like a Stream. Fields move 64 bits at a time, since in simulation each range of
// a wide ap_uint is slow.
template <int Bits, int Lanes>
struct Port {
  static constexpr int kLanes = Lanes;
  static constexpr int kField = field_bits(Bits);
  static constexpr int kWidth = Lanes * kField;
  static_assert(kWidth <= 4096, "an AXI-Stream has at most 4096 bits");
  using Fifo = hls::stream<ap_uint<kWidth>>;

  static void read(Fifo& fifo, Wide (&values)[Lanes]) {
#pragma HLS inline
    const ap_uint<kWidth> beat = fifo.read();
    uint64_t chunk = 0;
    for (int i = 0; i < Lanes; ++i) {
#pragma HLS unroll
      const int low = i * kField;
      if (low % 64 == 0) chunk = beat.range(min_of(low + 64, kWidth) - 1, low).to_uint64();
      values[i] = wrap<Bits>(chunk >> low % 64);
    }
  }

  static void write(Fifo& fifo, const Wide (&values)[Lanes]) {
#pragma HLS inline
    ap_uint<kWidth> beat = 0;
    unsigned long long chunk = 0;
    for (int i = 0; i < Lanes; ++i) {
#pragma HLS unroll
      const int low = i * kField, end = low + kField;
      chunk |= (values[i] & ((1ull << kField) - 1)) << low % 64;
      if (end % 64 == 0 || end == kWidth) {
        beat.range(end - 1, low - low % 64) = chunk;
        chunk = 0;
      }
    }
    fifo.write(beat);
  }
};

// One step of a width converter: the narrower side moves a beat on every one.
template <class From, class To, int Bits>
class Gearbox {
  static constexpr int kUnit = gcd(From::kLanes, To::kLanes);
  static constexpr int kFromUnits = From::kLanes / kUnit;
  static constexpr int kToUnits = To::kLanes / kUnit;
  static constexpr int kCapacity = From::kLanes + To::kLanes - kUnit;

  Wide held_[kCapacity];
  int units_ = 0;

 public:
  static constexpr int kStepLanes = min_of(From::kLanes, To::kLanes);

  Gearbox() {
#pragma HLS inline
#pragma HLS array_partition variable=held_ complete
    clear(held_);
  }

  void step(typename From::Fifo& from, typename To::Fifo& to) {
#pragma HLS inline
    if (units_ < kToUnits) take(from);
    if (units_ >= kToUnits) give(to);
    units_ = wrap<bit_length(kFromUnits + kToUnits) + 1>(units_);
  }

 private:
  void take(typename From::Fifo& from) {
#pragma HLS inline
    Wide values[From::kLanes];
    From::read(from, values);
    for (int unit = 0; unit < kToUnits; ++unit) {
#pragma HLS unroll
      if (unit != units_) continue;
      for (int i = 0; i < From::kLanes; ++i) {
#pragma HLS unroll
        held_[unit * kUnit + i] = wrap<Bits>(values[i]);
      }
    }
    units_ += kFromUnits;
  }

  void give(typename To::Fifo& to) {
#pragma HLS inline
    Wide values[To::kLanes];
    for (int i = 0; i < kCapacity; ++i) {
#pragma HLS unroll
      if (i < To::kLanes) {
        values[i] = held_[i];
      } else {
        held_[i - To::kLanes] = held_[i];
      }
    }
    To::write(to, values);
    units_ -= kToUnits;
  }
};

// `Number` makes each input's stage a function of its own.
template <class C, int Number, int Lanes, int Values>
void unpack(typename Port<C::kInputBits, Lanes>::Fifo& port, typename Input<C>::Fifo& out) {
  static_assert(Values % Lanes == 0 && Values % C::kInputLanes == 0,
                "an image must fill whole beats");
  using Converter = Gearbox<Port<C::kInputBits, Lanes>, Input<C>, C::kInputBits>;
  Converter converter;
unpack:
  for (int step = 0; step < Values / Converter::kStepLanes; ++step) {
#pragma HLS pipeline II=1 style=flp
    WF_TRIP("unpack");
    converter.step(port, out);
  }
}

template <int Size>
int pass_bytes(Port<8, 1>::Fifo& port, Load& load) {
#pragma HLS inline
pass_bytes:
  for (int step = 0; step < Size; ++step) {
#pragma HLS pipeline II=1 style=flp
    Wide byte[1];
    Port<8, 1>::read(port, byte);
    Bytes::write(load, byte);
  }
  return 0;
}

// Once bytes come to the port `weights`, each queue in turn gets its number of them.
template <int... Sizes, class... Loads>
void deal(Port<8, 1>::Fifo& port, Loads&... loads) {
  if (port.empty()) return;
  const int in_order[] = {pass_bytes<Sizes>(port, loads)...};
  (void)in_order;
}

template <class C, int Lanes, int Values>
void pack(typename Output<C>::Fifo& in, typename Port<C::kOutputBits, Lanes>::Fifo& port) {
  static_assert(Values % Lanes == 0 && Values % C::kOutputLanes == 0,
                "an image must fill whole beats");
  using Converter = Gearbox<Output<C>, Port<C::kOutputBits, Lanes>, C::kOutputBits>;
  Converter converter;
pack:
  for (int step = 0; step < Values / Converter::kStepLanes; ++step) {
#pragma HLS pipeline II=1 style=flp
    WF_TRIP("pack");
    converter.step(in, port);
  }
}

}  // namespace wf

#endif
