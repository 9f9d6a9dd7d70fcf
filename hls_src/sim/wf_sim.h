// What the simulator puts in front of a layer's source. It is the same for every layer, so it is
// compiled once, together with AMD's headers.
#ifndef WF_SIM
#define WF_SIM

#define AP_INT_MAX_W 4096
#include <ap_int.h>
#include <hls_stream.h>

#include <sstream>
#include <type_traits>

#include "wf_endpoint.h"
#include "wf_queue.h"
#include "wf_runner.h"

#define WF_TRIP(stage)                               \
  do {                                               \
    static long long& trips = wf_sim::trips(stage);  \
    ++trips;                                         \
  } while (false)

#define WF_WATCH(stage, moved) wf_sim::watch(stage, moved)

namespace wf {

using wf_sim::Queue;

}  // namespace wf

namespace wf_sim {

// The ports are AMD's hls::stream, which reports an empty read or leftover data on std::cout.
class StreamWarnings {
  std::stringbuf text_;
  std::streambuf* console_ = std::cout.rdbuf(&text_);

 public:
  ~StreamWarnings() { std::cout.rdbuf(console_); }

  void check() const {
    const std::string text = text_.str();
    if (text.find("read while empty") != text.npos) fail("a stage", "read an empty stream");
    if (text.find("leftover") != text.npos) fail("a stream", "was left with data in it");
  }
};

}  // namespace wf_sim

#endif
