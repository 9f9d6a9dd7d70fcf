// Runs one image through the card, and prints its class and its integer scores.
//
//   g++ -std=c++14 -O2 xdma_example.cpp -o xdma_example
//   ./xdma_example image.bin [/dev/xdma0]
//
// image.bin holds WF_IMAGE_VALUES quantised values. accelerator.json says how pixels become those.
// If the build's weights are loadable, start it in the folder that has weights.bin.
#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <stdexcept>
#include <string>

#include "wf_identity.h"
#include "wf_registers.h"

namespace {

constexpr off_t kImageAddress = 0x80000000;  // the start of the card's DDR
constexpr off_t kScoreAddress = kImageAddress + (WF_IMAGE_STRIDE + 4095) / 4096 * 4096;

alignas(4096) wf_image_value image[WF_IMAGE_STRIDE / sizeof(wf_image_value)];
alignas(4096) wf_score scores[WF_SCORE_STRIDE / sizeof(wf_score)];

void require(bool condition, const std::string& otherwise) {
  if (!condition) throw std::runtime_error(otherwise);
}

int open_node(const std::string& path, int flags) {
  const int node = open(path.c_str(), flags);
  const int cause = errno;
  require(node >= 0, path + ": " + std::strerror(cause));
  return node;
}

// The driver may move fewer bytes than asked, and never moves the file position.
template <typename Call>
void transfer(Call call, int node, void* data, size_t size, off_t address) {
  for (size_t done = 0; done < size;) {
    const ssize_t moved = call(node, static_cast<char*>(data) + done, size - done, address + done);
    require(moved > 0, "a transfer failed; see dmesg");
    done += moved;
  }
}

struct Registers {
  int node;

  uint32_t get(off_t offset) const {
    uint32_t value;
    transfer(pread, node, &value, 4, offset);
    return value;
  }

  void set(off_t offset, uint32_t value) const { transfer(pwrite, node, &value, 4, offset); }

  void await(off_t offset, uint32_t mask, uint32_t value) const {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(10);
    while ((get(offset) & mask) != value) {
      require(std::chrono::steady_clock::now() < deadline, "the card did not finish in 10 s");
    }
  }
};

bool reads(const Registers& registers, off_t first, const uint32_t (&words)[4]) {
  for (int word = 0; word < 4; ++word) {
    if (registers.get(first + 4 * word) != words[word]) return false;
  }
  return true;
}

#ifdef WF_WEIGHTS_IDENTITY_WORDS
// The core has just been reset.
void load_weights(const Registers& registers) {
  if (reads(registers, WF_WEIGHTS_IDENTITY_0, WF_WEIGHTS_IDENTITY_WORDS)) return;
  std::ifstream file("weights.bin", std::ios::binary);
  require(bool(file), "weights.bin: cannot be opened");
  for (uint32_t word; file.read(reinterpret_cast<char*>(&word), 4);) {
    registers.set(WF_WEIGHTS_DATA, word);
  }
  registers.await(WF_WEIGHTS, WF_WEIGHTS_MISSING, 0);
  require(reads(registers, WF_WEIGHTS_IDENTITY_0, WF_WEIGHTS_IDENTITY_WORDS),
          "weights.bin: is from another training");
}
#else
void load_weights(const Registers&) {}
#endif

void run(const std::string& file, const std::string& device) {
  std::ifstream input(file, std::ios::binary);
  input.read(reinterpret_cast<char*>(image), WF_IMAGE_VALUES * sizeof(wf_image_value));
  require(input && input.peek() == EOF, file + ": does not hold exactly one image");

  const Registers registers{open_node(device + "_user", O_RDWR)};
  require(reads(registers, WF_IDENTITY_0, WF_IDENTITY_WORDS),
          "the card holds another build's bitstream");
  require(!(registers.get(WF_MEMORY) & WF_MEMORY_UNCALIBRATED), "the DDR4 is not calibrated");
  registers.set(WF_RESET, 1);
  registers.await(WF_RESET, 1, 0);
  load_weights(registers);

  transfer(pwrite, open_node(device + "_h2c_0", O_WRONLY), image, sizeof image, kImageAddress);
  registers.set(WF_IMAGE_ADDRESS_LOW, kImageAddress);
  registers.set(WF_IMAGE_ADDRESS_HIGH, 0);
  registers.set(WF_RESULT_ADDRESS_LOW, kScoreAddress);
  registers.set(WF_RESULT_ADDRESS_HIGH, 0);
  registers.set(WF_BATCH_SIZE, 1);
  registers.set(WF_CONTROL, WF_CONTROL_AP_START);
  registers.await(WF_CONTROL, WF_CONTROL_AP_DONE, WF_CONTROL_AP_DONE);
  require(registers.get(WF_ERRORS) == 0, "the card's memory refused an access");
  transfer(pread, open_node(device + "_c2h_0", O_RDONLY), scores, sizeof scores, kScoreAddress);

  std::printf("class %u, scores", registers.get(WF_CLASS));
  for (unsigned n = 0; n < WF_SCORE_VALUES; ++n) std::printf(" %d", scores[n]);
  std::printf("\n");
}

}  // namespace

int main(int argc, char** argv) {
  try {
    require(argc == 2 || argc == 3, "usage: xdma_example IMAGE.bin [/dev/xdma0]");
    run(argv[1], argc == 3 ? argv[2] : "/dev/xdma0");
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return 1;
  }
}
