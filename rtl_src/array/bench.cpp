// Runs the array's program on each image in turn, against a model of a memory.
//
//   wf_sim PROGRAM IMAGES RESULTS instruction_words scratch_words image_words result_words
//          word_cycles latency duplex stalls
//
// A burst that is read can start `latency` cycles after it is asked for, and a write is answered
// that long after its last word. A word takes `word_cycles` on the bus. Without `duplex`, reads and
// writes take turns on one bus, a burst each. With `stalls`, every channel also pauses at random.
//
// The last line printed is JSON: each image's cycles, and for each drain of the last image the
// cycles, the cycles of multiplying and the words moved, all up to when it was stored.
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <fstream>
#include <iterator>
#include <memory>
#include <random>
#include <vector>

#include "Vwf_core.h"
#include "verilated.h"

namespace {

using Bytes = std::vector<char>;
using Counts = std::vector<unsigned long>;
constexpr std::size_t kWord = sizeof(Vwf_core::m_axi_rdata);

unsigned long cycle = 0;

[[noreturn]] void fail(const char* reason) {
  std::fprintf(stderr, "cycle %lu: %s\n", cycle, reason);
  std::exit(1);
}

Bytes read_file(const char* path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) fail("cannot read an input file");
  return {std::istreambuf_iterator<char>(file), {}};
}

void print(const char* name, const Counts& values, const char* end) {
  std::printf("\"%s\": [", name);
  for (std::size_t i = 0; i < values.size(); ++i) std::printf(i ? ", %lu" : "%lu", values[i]);
  std::printf("]%s", end);
}

struct Region {
  std::size_t start;
  Bytes bytes;
  std::size_t writable_from;
};

struct Burst {
  char* at;
  unsigned words;
  unsigned long due;
};

class Memory {
 public:
  // Far apart, so that a stray access falls outside all three.
  Region program{0x10000000}, image{0x01000000}, result{0x08000000};
  double word_cycles;
  unsigned long latency, moved = 0;
  bool duplex, stalls;

  // Sets the core's inputs for this cycle. None depends on an output of the same cycle.
  void offer(Vwf_core& core) {
    const bool can_read = !reads_.empty() && reads_.front().due <= cycle;
    if (!reading_ && !writing_ && can_read && !writes_.empty() && !duplex) {
      (wrote_last_ ? reading_ : writing_) = true;
    }
    if (can_read && (duplex || !writing_)) reading_ = true;
    if (!writes_.empty() && (duplex || !reading_)) writing_ = true;

    core.m_axi_arready = !pause();
    core.m_axi_awready = !pause();
    core.m_axi_wready = writing_ && free_at_[duplex] < cycle + 1 && !pause();
    if (!core.m_axi_rvalid && reading_ && free_at_[0] < cycle + 1 && !pause()) {
      core.m_axi_rvalid = true;
      core.m_axi_rlast = reads_.front().words == 1;
      std::memcpy(&core.m_axi_rdata, reads_.front().at, kWord);
    }
    if (!answers_.empty() && answers_.front() <= cycle && !pause()) core.m_axi_bvalid = true;
  }

  // Takes what is handed over at the coming edge.
  void accept(const Vwf_core& core) {
    read_taken_ = core.m_axi_rvalid && core.m_axi_rready;
    answer_taken_ = core.m_axi_bvalid && core.m_axi_bready;
    if (read_taken_ && advance(reads_, 0)) reading_ = wrote_last_ = false;
    if (answer_taken_) answers_.pop_front();
    if (core.m_axi_wvalid && core.m_axi_wready) {
      if (core.m_axi_wlast != (writes_.front().words == 1)) fail("wlast is not on the last word");
      std::memcpy(writes_.front().at, &core.m_axi_wdata, kWord);
      if (advance(writes_, duplex)) {
        writing_ = false, wrote_last_ = true;
        answers_.push_back(cycle + latency);
      }
    }
    if (core.m_axi_arvalid && core.m_axi_arready) {
      reads_.push_back(burst(core.m_axi_araddr, core.m_axi_arlen + 1, false));
    }
    if (core.m_axi_awvalid && core.m_axi_awready) {
      writes_.push_back(burst(core.m_axi_awaddr, core.m_axi_awlen + 1, true));
    }
  }

  void withdraw(Vwf_core& core) const {
    if (read_taken_) core.m_axi_rvalid = false;
    if (answer_taken_) core.m_axi_bvalid = false;
  }

 private:
  // Short pauses, and now and then a long one.
  bool pause() {
    if (!stalls) return false;
    if (random_() % 8192 == 0) paused_until_ = cycle + random_() % 400;
    return cycle < paused_until_ || random_() % 4 == 0;
  }

  Burst burst(std::size_t address, unsigned words, bool writes) {
    if (address / 4096 != (address + words * kWord - 1) / 4096) fail("a burst crosses 4 KB");
    for (Region* region : {&program, &image, &result}) {
      if (address >= region->start + (writes ? region->writable_from : 0) &&
          address + words * kWord <= region->start + region->bytes.size()) {
        return {&region->bytes[address - region->start], words, cycle + latency};
      }
    }
    fail(writes ? "the core wrote outside its memory" : "the core read outside its memory");
  }

  // Moves on by a word, and says whether that ended the burst.
  bool advance(std::deque<Burst>& bursts, int bus) {
    ++moved;
    free_at_[bus] = std::max<double>(free_at_[bus], cycle) + word_cycles;
    bursts.front().at += kWord;
    if (--bursts.front().words) return false;
    bursts.pop_front();
    return true;
  }

  std::deque<Burst> reads_, writes_;
  std::deque<unsigned long> answers_;
  double free_at_[2] = {0, 0};
  unsigned long paused_until_ = 0;
  bool reading_ = false, writing_ = false, wrote_last_ = false;
  bool read_taken_ = false, answer_taken_ = false;
  std::minstd_rand random_;
};

}  // namespace

void vl_stop(const char*, int, const char*) { fail("an assertion failed"); }

int main(int argc, char** argv) {
  if (argc != 12) fail("wrong number of arguments");
  const auto number = [&](int index) { return std::strtoul(argv[index], nullptr, 10); };
  Memory memory;
  memory.word_cycles = std::atof(argv[8]);
  memory.latency = number(9), memory.duplex = number(10), memory.stalls = number(11);
  // What a program has not yet written is never zeros, so that relying on it shows.
  constexpr char kJunk = 0x5b;
  memory.program.bytes = read_file(argv[1]);
  memory.program.writable_from = memory.program.bytes.size();
  memory.program.bytes.resize(memory.program.writable_from + number(5) * kWord, kJunk);
  const Bytes images = read_file(argv[2]);
  const std::size_t image_bytes = memory.image.writable_from = number(6) * kWord;
  std::ofstream results(argv[3], std::ios::binary);

  const auto core = std::make_unique<Vwf_core>();
  core->program_address = memory.program.start, core->program_words = number(4);
  core->image_address = memory.image.start, core->result_address = memory.result.start;
  const auto tick = [&] {
    core->ap_clk = 0;
    core->eval();
    core->ap_clk = 1;
    core->eval();
    ++cycle;
  };
  tick(), tick();
  core->ap_rst_n = 1;
  tick();

  Counts cycles, stored, multiplied, moved;
  for (auto image = images.begin(); image != images.end(); image += image_bytes) {
    memory.image.bytes.assign(image, image + image_bytes);
    memory.result.bytes.assign(number(7) * kWord, kJunk);
    stored = multiplied = moved = {};
    memory.moved = 0;
    const unsigned long started = cycle;
    unsigned long multiplying = 0, last_moved = 0, last_active = cycle;
    core->start = 1;
    do {
      memory.offer(*core);
      memory.accept(*core);
      tick();
      memory.withdraw(*core);
      core->start = 0;
      multiplying += core->multiplying;
      if (core->progress > stored.size()) {
        stored.push_back(cycle - started);
        multiplied.push_back(multiplying);
        moved.push_back(memory.moved);
        last_active = cycle;
      }
      if (core->multiplying || memory.moved != last_moved) last_active = cycle;
      last_moved = memory.moved;
      // Longer than the slowest drain, during which nothing shows outside.
      if (cycle - last_active > (1 << 21) + 4 * memory.latency) fail("the core has stopped");
    } while (core->busy);
    cycles.push_back(cycle - started);
    results.write(memory.result.bytes.data(), memory.result.bytes.size());
  }
  core->final();

  if (!results.flush()) fail("cannot write the results");
  std::printf("{");
  print("cycles", cycles, ", ");
  print("stored", stored, ", ");
  print("multiplied", multiplied, ", ");
  print("moved", moved, "}\n");
  return 0;
}

// The model's files follow in this translation unit. See sim/bench.cpp.
#define assertOnGet(...) fatalOnError()
#define assertCtlGet(...) fatalOnError()
#undef VL_TIME_Q
#define VL_TIME_Q() cycle
#define VL_STOP_MT(...) std::exit(1)
