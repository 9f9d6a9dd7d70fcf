// The part of AMD's ap_int.h that the kernels use, for g++. Vitis HLS has the real one.
// A use that is missing here does not compile. The tests hold both against each other.
#ifndef WF_AP_INT_H
#define WF_AP_INT_H

#include <stdint.h>

#include <type_traits>

// Keeps the low `Bits` bits, as a signed number. It is read as 64 bits, so a sum or a product is
// exact, as AMD's is, whenever it is kept in an ap_int again.
template <int Bits>
class ap_int {
  static_assert(Bits >= 1 && Bits <= 64, "the simulator's ap_int holds 1 to 64 bits");
  std::conditional_t<(Bits <= 16), std::conditional_t<(Bits <= 8), int8_t, int16_t>,
                     std::conditional_t<(Bits <= 32), int32_t, int64_t>>
      value_;

 public:
  ap_int() = default;
  constexpr ap_int(long long value)
      : value_(static_cast<int64_t>(static_cast<uint64_t>(value) << (64 - Bits)) >> (64 - Bits)) {}
  template <int Other>
  constexpr ap_int(ap_int<Other> other) : ap_int(other.to_int64()) {}

  constexpr long long to_int64() const { return value_; }
  constexpr operator long long() const { return value_; }

  // AMD's keeps the width, and would lose bits that a shift of 64 bits keeps.
  template <class Count>
  void operator<<(Count) const = delete;
};

// A beat of any width. A range of it must lie within one word of 64 bits.
template <int Bits>
class ap_uint {
  uint64_t words_[(Bits + 63) / 64];

  template <class Word>
  struct Range {
    Word& word;
    int shift;
    uint64_t mask;

    unsigned long long to_uint64() const { return word >> shift & mask; }
    void operator=(unsigned long long value) {
      word = (word & ~(mask << shift)) | (value & mask) << shift;
    }
  };

  template <class Word>
  static Range<Word> part(Word* words, int high, int low) {
    if (low < 0 || high < low || high >= Bits || high / 64 != low / 64) __builtin_trap();
    return {words[low / 64], low % 64, ~uint64_t(0) >> (63 - (high - low))};
  }

 public:
  ap_uint() = default;
  ap_uint(decltype(nullptr)) : words_{} {}  // takes a literal 0, and no other number

  Range<uint64_t> range(int high, int low) { return part(words_, high, low); }
  Range<const uint64_t> range(int high, int low) const { return part(words_, high, low); }
};

#endif
