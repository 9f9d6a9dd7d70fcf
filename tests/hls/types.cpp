// Prints what each operation that the simulator's types offer gives, at awkward widths and values.
#include <ap_int.h>
#include <hls_stream.h>
#include <stdint.h>
#include <stdio.h>

#include <initializer_list>

uint64_t draw() {
  static uint64_t state = 1;
  state = state * 6364136223846793005u + 1442695040888963407u;
  return state ^ state >> 29;
}

template <int A, int B>
void numbers() {
  const int64_t lowest = int64_t(~uint64_t(0) << (A - 1)), edges[] = {0, 1, -1, lowest, ~lowest};
  for (int i = 0; i < 200; ++i) {
    const ap_int<A> a = i < 25 ? edges[i % 5] : int64_t(draw());
    const ap_int<B> b = i < 25 ? edges[i / 5] : int64_t(draw()), narrowed = a;
    const ap_int<A + B> product = a * b, sum = a + b, difference = a - b;
    const ap_int<A> wrapped = a * b;
    for (long long value : {a.to_int64(), narrowed.to_int64(), product.to_int64(), sum.to_int64(),
                            difference.to_int64(), wrapped.to_int64(), (long long)(a >> (A / 2))}) {
      printf("%lld ", value);
    }
    printf("%d\n", int(a < b));
  }
}

template <int Bits>
void beats() {
  hls::stream<ap_uint<Bits>> stream;
  ap_uint<Bits> beat = 0;
  for (int i = 0; i < 200; ++i) {
    const int low = draw() % Bits, high = low + draw() % (64 - low % 64);
    beat.range(high < Bits ? high : Bits - 1, low) = (unsigned long long)draw();
    stream.write(beat);
  }
  while (!stream.empty()) {
    const ap_uint<Bits> read = stream.read();
    for (int low = 0; low < Bits; low += 64) {
      printf("%llx\n", read.range(low + 63 < Bits ? low + 63 : Bits - 1, low).to_uint64());
    }
  }
}

int main() {
  numbers<1, 8>(), numbers<9, 7>(), numbers<17, 16>(), numbers<33, 31>();
  beats<8>(), beats<64>(), beats<136>();
}
