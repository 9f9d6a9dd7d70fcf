// Streams images through the Verilated wf_probe, and prints what it counted as JSON.
//
//   wf_sim INPUT OUTPUT IN_BEAT_BYTES IN_BEATS OUT_BEAT_BYTES OUT_BEATS PERIOD MODE [WEIGHTS]
//
// The files hold beats as the streams carry them. PERIOD is about the cycles that an image takes.
// MODE is one of:
//   once    the images back to back, and then nothing
//   steady  the images round and round, so that the pipeline is still full when the last one leaves
//   stalls  as once, with both ends pausing at random for anything from a cycle to two periods
// Compiled with WF_LOADED, it first sends the file WEIGHTS to the core's port of that name.
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <iterator>
#include <memory>
#include <random>
#include <string>
#include <vector>

#include "Vwf_probe.h"

namespace {

using Count = std::uint64_t;
constexpr int kResetCycles = 4;
constexpr unsigned kBusy = 1, kBlocked = 2;  // in each layer's byte of `activity`

Count cycle = 0;  // since the reset

// Decides, cycle by cycle, whether one end of the core pauses.
class Pauses {
 public:
  Pauses(bool enabled, Count period, unsigned seed)
      : enabled_(enabled), period_(period), random_(seed) {}

  bool now() {
    if (!enabled_) return false;
    if (left_ > 0) {
      --left_;
      return true;
    }
    // Only a long pause reaches back through every buffer.
    if (random_() % (2 * period_) == 0) left_ = random_() % (2 * period_);
    return random_() % 4 == 0;
  }

 private:
  bool enabled_;
  Count period_, left_ = 0;
  std::mt19937_64 random_;
};

void print(const char* name, const std::vector<Count>& counts, const char* after) {
  std::printf("\"%s\": [", name);
  for (std::size_t i = 0; i < counts.size(); ++i) {
    std::printf("%s%llu", i ? ", " : "", static_cast<unsigned long long>(counts[i]));
  }
  std::printf("]%s", after);
}

int fail(const char* what) {
  std::printf("%s, in cycle %llu\n", what, static_cast<unsigned long long>(cycle));
  return 1;
}

std::vector<char> contents(const char* path) {
  std::ifstream source(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(source), {}};
}

void run_idle(Vwf_probe& core, int cycles, bool in_reset) {
  core.ap_rst_n = !in_reset;
  for (int edge = 0; edge < 2 * cycles; ++edge) {
    core.ap_clk = edge % 2;
    core.eval();
  }
  core.ap_rst_n = 1;
}

#ifdef WF_LOADED
constexpr int kArguments = 10, kSettleCycles = 8;

// False if the core stops taking them. With `stalls` they come with gaps, and must outlast a reset.
bool load_weights(Vwf_probe& core, const std::vector<char>& weights, bool stalls) {
  Pauses feed(stalls, 4, 3);
  for (std::size_t sent = 0, waited = 0; sent < weights.size();) {
    core.weights_tvalid = waited > 0 || !feed.now();
    core.weights_tdata = weights[sent];
    core.ap_clk = 0;
    core.eval();
    sent += core.weights_tvalid && core.weights_tready;
    waited = core.weights_tvalid && !core.weights_tready ? waited + 1 : 0;
    if (waited > 10000) return false;
    core.ap_clk = 1;
    core.eval();
  }
  core.weights_tvalid = 0;
  run_idle(core, kSettleCycles, false);
  if (stalls) run_idle(core, kResetCycles, true);
  return true;
}
#else
constexpr int kArguments = 9;
#endif

}  // namespace

// Called once a failed assertion has printed its cycle, name and sentence. Verilator's own version,
// which VL_USER_STOP leaves out, aborts and dumps core.
void vl_stop(const char*, int, const char*) { std::exit(1); }

int main(int argc, char** argv) {
  if (argc != kArguments) return fail("wrong number of arguments");
  const Count in_bytes = std::stoull(argv[3]), in_beats = std::stoull(argv[4]);
  const Count out_bytes = std::stoull(argv[5]), out_beats = std::stoull(argv[6]);
  const Count period = std::stoull(argv[7]);
  const std::string mode = argv[8];

  const std::vector<char> input = contents(argv[1]);
  const Count all_in = input.size() / in_bytes, all_out = all_in / in_beats * out_beats;
  std::vector<char> output(all_out * out_bytes);

  // Registers start at random, so that one that lacks a reset shows.
  VerilatedContext context;
  context.threads(1);
  context.randSeed(1);
  context.randReset(2);
  const auto core = std::make_unique<Vwf_probe>(&context);
  const auto* activity = reinterpret_cast<const unsigned char*>(&core->activity);

  core->in0_tvalid = core->out0_tready = 0;
  std::memset(&core->in0_tdata, 0, sizeof core->in0_tdata);
#ifdef WF_LOADED
  core->weights_tvalid = 0;
  run_idle(*core, kResetCycles, true);
  if (!load_weights(*core, contents(argv[9]), mode == "stalls")) return fail("the weights are stuck");
#else
  run_idle(*core, kResetCycles, true);
#endif

  Pauses feed(mode == "stalls", period, 1), drain(mode == "stalls", period, 2);
  std::vector<Count> finished, busy(sizeof core->activity), blocked(sizeof core->activity);
  const bool endless = mode == "steady";
  Count sent = 0, received = 0, quiet = 0;
  bool offered = false, held = false;

  for (cycle = 1; received < all_out; ++cycle) {
    const bool feed_pauses = feed.now(), drain_pauses = drain.now();
    if (!offered && !feed_pauses && (sent < all_in || endless)) {
      std::memcpy(&core->in0_tdata, &input[sent % all_in * in_bytes], in_bytes);
      offered = true;
    }
    core->in0_tvalid = offered;
    core->out0_tready = !drain_pauses;
    core->ap_clk = 0;
    core->eval();

    if (!feed_pauses && !drain_pauses) ++quiet;
    for (std::size_t layer = 0; layer < busy.size(); ++layer) {
      if (activity[layer] & kBusy) quiet = 0;
      if (finished.empty()) continue;
      busy[layer] += (activity[layer] & kBusy) != 0;
      blocked[layer] += (activity[layer] & kBlocked) != 0;
    }
    if (quiet > 4 * period + 10000) return fail("the core has stopped: a deadlock");

    if (offered && core->in0_tready) {
      offered = false;
      ++sent;
    }
    char* slot = &output[received * out_bytes];
    if (held && (!core->out0_tvalid || std::memcmp(slot, &core->out0_tdata, out_bytes) != 0)) {
      return fail("the core changed an output beat before it was taken");
    }
    held = core->out0_tvalid && drain_pauses;
    if (core->out0_tvalid) std::memcpy(slot, &core->out0_tdata, out_bytes);
    if (core->out0_tvalid && !drain_pauses && ++received % out_beats == 0) finished.push_back(cycle);

    core->ap_clk = 1;
    core->eval();
  }
  core->final();

  std::ofstream sink(argv[2], std::ios::binary);
  if (!sink.write(output.data(), output.size()).flush()) return fail("cannot write the output");
  std::printf("{");
  print("finished", finished, ", ");
  print("busy", busy, ", ");
  print("blocked", blocked, "}\n");
  return 0;
}

// The model's files follow in this translation unit, and these macros make their assertions cheap.
// Without them the library is asked in every cycle whether assertions are on (ours always are, so a
// getter that is always true answers), and each message brings code that slows g++ and the model.
#define assertOnGet(...) fatalOnError()
#define assertCtlGet(...) fatalOnError()
#undef VL_TIME_Q
#define VL_TIME_Q() cycle
#define VL_STOP_MT(...) std::exit(1)
