// The part of AMD's hls_stream.h that a layer's ports use, for g++. Vitis HLS has the real one.
#ifndef WF_HLS_STREAM_H
#define WF_HLS_STREAM_H

#include <stdlib.h>

#include "../wf_files.h"

namespace hls {

// Keeps all that was ever written. It ends the program where AMD's only prints a warning.
template <class Beat>
class stream {
  Beat* beats_ = nullptr;
  size_t head_ = 0, tail_ = 0, capacity_ = 0;

 public:
  stream() = default;
  stream(const stream&) = delete;

  ~stream() {
    if (!empty()) wf_sim::fail("a stream", "was left with data in it");
    free(beats_);
  }

  bool empty() const { return head_ == tail_; }
  bool full() const { return false; }

  void write(const Beat& beat) {
    if (tail_ == capacity_) {
      capacity_ = 2 * capacity_ + 64;
      beats_ = static_cast<Beat*>(realloc(beats_, capacity_ * sizeof(Beat)));
      if (beats_ == nullptr) wf_sim::fail("a stream", "does not fit in memory");
    }
    beats_[tail_++] = beat;
  }

  Beat read() {
    if (empty()) wf_sim::fail("a stage", "read an empty stream");
    return beats_[head_++];
  }
};

}  // namespace hls

#endif
