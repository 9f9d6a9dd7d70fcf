// What surrounds card.sv: a host on the registers, and memory with a latency, or with STREAM a DMA.
#include <cstring>
#include <deque>

#include "Vboard.h"

constexpr uint64_t kWord = BUS_BITS / 8, kBase = 0x80000000;

struct Channel {
  uint64_t address, left, moved;
};

// Python reads and sets these; simulated.py mirrors the layout.
struct Knobs {
  uint8_t* memory;
  uint64_t size, latency, frozen, uncalibrated;
  Channel send, receive;
};

struct Card {
  Knobs& knobs;
  VerilatedContext context;
  Vboard top{&context};
  uint64_t now = 0;
  struct Beat {
    uint64_t due, address;
    bool last;
  };
  std::deque<Beat> reads, writes;
  uint64_t written = 0;  // words of the burst on offer

  explicit Card(Knobs& knobs) : knobs(knobs) {}

  uint8_t* at(uint64_t address) {
    return address - kBase + kWord <= knobs.size ? knobs.memory + (address - kBase) : nullptr;
  }

#ifdef STREAM
  void offer() {
    top.s_axis_tvalid = knobs.send.left && !knobs.frozen;
    top.s_axis_tlast = knobs.send.left == kWord;
    if (knobs.send.left) std::memcpy(&top.s_axis_tdata, at(knobs.send.address), kWord);
    top.m_axis_tready = knobs.receive.left != 0;
  }

  void take() {
    auto step = [](Channel& c) { c.address += kWord, c.left -= kWord, c.moved += kWord; };
    if (top.s_axis_tvalid && top.s_axis_tready) step(knobs.send);
    if (top.m_axis_tvalid && top.m_axis_tready) {
      std::memcpy(at(knobs.receive.address), &top.m_axis_tdata, kWord);
      // Only TLAST ends a transfer. A full buffer without it leaves the channel busy.
      if (top.m_axis_tlast || knobs.receive.left > kWord) step(knobs.receive);
      if (top.m_axis_tlast) knobs.receive.left = 0;
    }
  }
#else
  bool due(const std::deque<Beat>& beats) {
    return !beats.empty() && beats.front().due <= now && !knobs.frozen;
  }

  void offer() {
    top.memory_calibrated = !knobs.uncalibrated;
    top.m_axi_gmem_arready = 1;
    top.m_axi_gmem_wready = top.m_axi_gmem_awvalid && top.m_axi_gmem_wvalid;
    top.m_axi_gmem_awready = top.m_axi_gmem_wready && top.m_axi_gmem_wlast;
    top.m_axi_gmem_bvalid = due(writes);
    top.m_axi_gmem_rvalid = due(reads);
    if (top.m_axi_gmem_rvalid) {
      const uint8_t* word = at(reads.front().address);
      top.m_axi_gmem_rlast = reads.front().last;
      top.m_axi_gmem_rresp = word ? 0 : 3;
      if (word) std::memcpy(&top.m_axi_gmem_rdata, word, kWord);
    }
  }

  void take() {
    if (top.m_axi_gmem_rvalid && top.m_axi_gmem_rready) reads.pop_front();
    if (top.m_axi_gmem_bvalid && top.m_axi_gmem_bready) writes.pop_front();
    for (uint64_t n = 0; top.m_axi_gmem_arvalid && n <= top.m_axi_gmem_arlen; ++n) {
      const uint64_t address = top.m_axi_gmem_araddr + n * kWord;
      reads.push_back({now + knobs.latency, address, n == top.m_axi_gmem_arlen});
    }
    if (top.m_axi_gmem_wready) {
      uint8_t* word = at(top.m_axi_gmem_awaddr + written++ * kWord);
      if (word) std::memcpy(word, &top.m_axi_gmem_wdata, kWord);
    }
    if (top.m_axi_gmem_awready) writes.push_back({now + knobs.latency, written = 0, true});
  }
#endif

  void tick() {
    offer();
    top.ap_clk = 0;
    top.eval();
    if (top.ap_rst_n) take();
    top.ap_clk = 1;
    top.eval();
    ++now;
  }

  void tick_until(const CData& signal) {
    while (!signal) tick();
  }
};

extern "C" {
void run(Card* card, uint64_t cycles) {
  while (cycles--) card->tick();
}

Card* create(Knobs* knobs) {
  Card* card = new Card(*knobs);
#ifdef ARRAY  // its shell holds the core, so no card.sv stands around it
  card->top.s_axi_control_wstrb = 15;
  card->top.s_axi_control_bready = card->top.s_axi_control_rready = 1;
#endif
  card->top.ap_rst_n = 0;
  run(card, 8);
  card->top.ap_rst_n = 1;
  run(card, 8);
  return card;
}

uint32_t read_register(Card* card, uint32_t offset) {
  Vboard& top = card->top;
  card->tick_until(top.s_axi_control_arready);
  top.s_axi_control_araddr = offset;
  top.s_axi_control_arvalid = 1;
  card->tick();
  top.s_axi_control_arvalid = 0;
  card->tick_until(top.s_axi_control_rvalid);
  return top.s_axi_control_rdata;
}

void write_register(Card* card, uint32_t offset, uint32_t value) {
  Vboard& top = card->top;
  top.s_axi_control_awaddr = offset;
  top.s_axi_control_wdata = value;
  top.s_axi_control_awvalid = top.s_axi_control_wvalid = 1;
  card->tick_until(top.s_axi_control_awready);
  card->tick();
  top.s_axi_control_awvalid = top.s_axi_control_wvalid = 0;
  card->tick_until(top.s_axi_control_bvalid);
}
}
