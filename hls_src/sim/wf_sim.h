// What the simulator puts in front of a layer's source.
#ifndef WF_SIM
#define WF_SIM

#define AP_INT_MAX_W 4096
#include <ap_int.h>
#include <hls_stream.h>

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

#endif
