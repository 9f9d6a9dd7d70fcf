// Winograd's input and output transforms, in integers. Each is applied to a tile's lines one way,
// and then to its lines the other way, by a stage each.
#ifndef WF_TRANSFORMS_H
#define WF_TRANSFORMS_H

#include "wf_common.h"

namespace wf {

// B' of F(Tile, 3). kHalfGrowth is the bits that one pass adds, and kGrowth both.
template <int Tile>
struct InputTransform;

// A' of F(Tile, 3), its columns scaled to make up for the scaled rows of G. Results are too large by
// a constant, which `divided` takes out exactly. It needs only their low kGrowth + sum bits, so
// everything before it may wrap at that width.
template <int Tile>
struct OutputTransform;

template <>
struct InputTransform<2> {
  static constexpr int kFrom = 4, kTo = 4, kHalfGrowth = 1, kGrowth = 2;

  static void line(const Wide (&d)[4], Wide (&v)[4]) {
#pragma HLS inline
    v[0] = d[0] - d[2];
    v[1] = d[1] + d[2];
    v[2] = d[2] - d[1];
    v[3] = d[1] - d[3];
  }
};

template <>
struct InputTransform<4> {
  static constexpr int kFrom = 6, kTo = 6, kHalfGrowth = 4, kGrowth = 7;

  static void line(const Wide (&d)[6], Wide (&v)[6]) {
#pragma HLS inline
    const Wide even = d[4] - d[2], odd = d[3] - d[1];
    const Wide even4 = d[4] - 4 * d[2], odd4 = d[3] - 4 * d[1];
    v[0] = 4 * (d[0] - d[2]) + even;
    v[1] = even4 + odd4;
    v[2] = even4 - odd4;
    v[3] = even + 2 * odd;
    v[4] = even - 2 * odd;
    v[5] = d[5] - d[3] - 4 * odd;
  }
};

template <>
struct OutputTransform<2> {
  static constexpr int kFrom = 4, kTo = 2, kGrowth = 2;

  static void line(const Wide (&m)[4], Wide (&y)[2]) {
#pragma HLS inline
    y[0] = m[0] + m[1] + m[2];
    y[1] = m[1] - m[2] - m[3];
  }
  static Wide divided(Wide value) { return value >> 2; }
};

template <>
struct OutputTransform<4> {
  static constexpr int kFrom = 6, kTo = 4, kGrowth = 6;

  static void line(const Wide (&m)[6], Wide (&y)[4]) {
#pragma HLS inline
    const Wide near_sum = 4 * (m[1] + m[2]), near_difference = 4 * (m[1] - m[2]);
    const Wide far_sum = m[3] + m[4], far_difference = m[3] - m[4];
    y[0] = 6 * m[0] + near_sum + far_sum;
    y[1] = near_difference + 2 * far_difference;
    y[2] = near_sum + 4 * far_sum;
    y[3] = near_difference + 8 * far_difference + 24 * m[5];
  }

  // Divides by 576 = 64 * 9. Modulo 2^96, 1/9 is (1 - 2^3)(1 + 2^6)(1 + 2^12)(1 + 2^24)(1 + 2^48).
  static Wide divided(Wide value) {
#pragma HLS inline
    uint64_t quotient = value >> 6;
    quotient -= quotient << 3;
    quotient += quotient << 6;
    quotient += quotient << 12;
    quotient += quotient << 24;
    quotient += quotient << 48;
    return quotient;
  }
};

// Both passes follow a shape `P`: kTiles tiles an image of kLanes channels side by side, which come
// kLinesIn lines a step and leave kLinesOut a step. An entering cell's lane is found by kLinePitch
// and kCellPitch; they leave as [line][cell][lane].
template <class P>
using Untransformed = Stream<P::kBitsIn, P::kLinesIn * P::Transform::kFrom * P::kLanes>;
template <class P>
using HalfTransformed = Stream<P::kHalfBits, P::Transform::kTo * P::Transform::kFrom * P::kLanes>;
template <class P>
using Transformed = Stream<P::kBitsOut, P::kLinesOut * P::Transform::kTo * P::kLanes>;

// Transforms the lines as they come, and gives each whole tile transposed: [cell][line][lane].
template <class P>
void first_pass(typename Untransformed<P>::Fifo& in, typename HalfTransformed<P>::Fifo& out) {
  using T = typename P::Transform;
  static_assert(T::kFrom % P::kLinesIn == 0, "a step's lines must divide the tile");
  constexpr int kGroups = T::kFrom / P::kLinesIn;
  Wide tile[HalfTransformed<P>::kLanes];
#pragma HLS array_partition variable=tile complete
  clear(tile);
  Counter<kGroups> group;
first_pass:
  for (Wide step = 0; step < P::kTiles * kGroups; ++step) {
#pragma HLS pipeline II=1 style=flp
    WF_TRIP(P::kFirstStage);
    Wide values[Untransformed<P>::kLanes];
    Untransformed<P>::read(in, values);
    for (int l = 0; l < P::kLinesIn; ++l) {
#pragma HLS unroll
      for (int lane = 0; lane < P::kLanes; ++lane) {
#pragma HLS unroll
        Wide from[T::kFrom], to[T::kTo];
        for (int i = 0; i < T::kFrom; ++i) {
#pragma HLS unroll
          from[i] = values[(l * P::kLinePitch + i * P::kCellPitch) * P::kLanes + lane];
        }
        T::line(from, to);
        for (int g = 0; g < kGroups; ++g) {
#pragma HLS unroll
          if (g != group.value) continue;
          for (int i = 0; i < T::kTo; ++i) {
#pragma HLS unroll
            const int line = g * P::kLinesIn + l;
            tile[(i * T::kFrom + line) * P::kLanes + lane] = wrap<P::kHalfBits>(to[i]);
          }
        }
      }
    }
    if (group.next()) HalfTransformed<P>::write(out, tile);
  }
}

template <class P>
void second_pass(typename HalfTransformed<P>::Fifo& in, typename Transformed<P>::Fifo& out) {
  using T = typename P::Transform;
  static_assert(T::kTo % P::kLinesOut == 0, "a step's lines must divide the tile");
  constexpr int kGroups = T::kTo / P::kLinesOut;
  constexpr int kGroupLanes = HalfTransformed<P>::kLanes / kGroups;
  Wide tile[HalfTransformed<P>::kLanes];
#pragma HLS array_partition variable=tile complete
  clear(tile);
  Counter<kGroups> group;
second_pass:
  for (Wide step = 0; step < P::kTiles * kGroups; ++step) {
#pragma HLS pipeline II=1 style=flp
    WF_TRIP(P::kSecondStage);
    if (group.value == 0) HalfTransformed<P>::read(in, tile);
    Wide values[Transformed<P>::kLanes];
    for (int l = 0; l < P::kLinesOut; ++l) {
#pragma HLS unroll
      for (int lane = 0; lane < P::kLanes; ++lane) {
#pragma HLS unroll
        Wide from[T::kFrom], to[T::kTo];
        for (int i = 0; i < T::kFrom; ++i) {
#pragma HLS unroll
          from[i] = tile[(l * T::kFrom + i) * P::kLanes + lane];
        }
        T::line(from, to);
        for (int i = 0; i < T::kTo; ++i) {
#pragma HLS unroll
          values[(l * T::kTo + i) * P::kLanes + lane] = to[i];
        }
      }
    }
    Transformed<P>::write(out, values);
    for (int i = kGroupLanes; i < HalfTransformed<P>::kLanes; ++i) {
#pragma HLS unroll
      tile[i - kGroupLanes] = tile[i];
    }
    group.next();
  }
}

}  // namespace wf

#endif
