// Stands in for hls_src/sim/queue.cpp, to show a stage what it would see in hardware.
//
// The images are given twice, WF_IMAGES of them each time. The first time, each queue records its
// beats. The second time it offers the whole recording at once, so that a buffer runs on into later
// images, and checks what is pushed against it. With WF_STALLS set, it is also empty or full at random.
#include <string.h>

#include <deque>
#include <map>
#include <string>

#include "wf_queue.h"
#include "wf_runner.h"

namespace wf_sim {

struct Bytes::State {
  std::string recording;
  size_t pushed = 0, popped = 0;
};

namespace {

const int images = atoi(getenv("WF_IMAGES"));
const bool stalls = getenv("WF_STALLS") != nullptr;
int image = 0;
size_t live = 0, made = 0;  // queues; one may end before the image's next is made

// A stall lasts, on average, long enough to fill or drain a small buffer.
bool stalled(bool& state) {
  if (rand() % 12 == 0) state = !state;
  return stalls && image >= images && state;
}

}  // namespace

Bytes::Bytes() {
  static std::deque<State> states;
  if (live++ == 0) made = 0;
  if (made == states.size()) states.emplace_back();
  state_ = &states[made++];
  if (image == images) state_->pushed = state_->popped = 0;
}

Bytes::~Bytes() {
  static long long& ahead = trips("ahead");
  ahead += state_->popped > state_->pushed;
  if (--live == 0) ++image;
}

bool Bytes::empty() {
  static bool state = false;
  return stalled(state) || state_->popped == state_->recording.size();
}

bool Bytes::full() {
  static bool state = false;
  return stalled(state);
}

void Bytes::push(const void* beat, size_t size) {
  if (image < images) state_->recording.append(static_cast<const char*>(beat), size);
  if (state_->recording.compare(state_->pushed, size, static_cast<const char*>(beat), size) != 0) {
    fail("a stage", "gave another beat than the first time");
  }
  state_->pushed += size;
}

const void* Bytes::pop(size_t size) {
  if (state_->popped + size > state_->recording.size()) fail("a stage", "read an empty stream");
  state_->popped += size;
  return state_->recording.data() + state_->popped - size;
}

// Counts every trip, idle or not, of the last image but one: the steady state.
void watch(const char* stage, bool moved) {
  static int idle = 0;
  idle = moved ? 0 : idle + 1;
  if (idle > 10000) fail(stage, "is deadlocked");
  if (image != 2 * images - 2) return;
  static std::map<std::string, long long*> counters;
  const auto entry = counters.emplace(std::string("steady_") + stage, nullptr).first;
  if (entry->second == nullptr) entry->second = &trips(strdup(entry->first.c_str()));
  ++*entry->second;
}

}  // namespace wf_sim
