// The registers that only an array has. wf_shell_registers does the bus's handshakes for both.
module wf_array_registers (
    input  logic        clk,
    input  logic        rst_n,
    input  logic        write,   // one cycle
    input  logic [16:0] awaddr,
    input  logic [31:0] wdata,
    input  logic [ 3:0] wstrb,
    input  logic        read,    // one cycle; `rdata` then holds the answer until the next
    input  logic [16:0] araddr,
    output logic [31:0] rdata,

    output logic [31:0] program_address,
    output logic [31:0] instruction_words,
    output logic [31:0] program_words,
    output logic [31:0] program_crc,
    output logic        program_changed,    // one cycle
    output logic [31:0] image_stride,
    output logic [31:0] result_stride,
    input  logic [23:0] progress
);
  wire [16:0] write_offset = awaddr & ~17'd3;
  wire [16:0] read_offset = araddr & ~17'd3;
  wire [31:0] mask = {{8{wstrb[3]}}, {8{wstrb[2]}}, {8{wstrb[1]}}, {8{wstrb[0]}}};

  function automatic logic [31:0] written(input logic [31:0] old);
    written = old & ~mask | wdata & mask;
  endfunction

  always_ff @(posedge clk) begin
    program_changed <= write && write_offset[16:4] == wf_shell_pkg::PROGRAM_ADDRESS[16:4];
    if (write) begin
      case (write_offset)
        wf_shell_pkg::PROGRAM_ADDRESS: program_address <= written(program_address);
        wf_shell_pkg::PROGRAM_INSTRUCTION_WORDS: instruction_words <= written(instruction_words);
        wf_shell_pkg::PROGRAM_WORDS: program_words <= written(program_words);
        wf_shell_pkg::PROGRAM_CRC: program_crc <= written(program_crc);
        wf_shell_pkg::IMAGE_STRIDE: image_stride <= written(image_stride);
        wf_shell_pkg::RESULT_STRIDE: result_stride <= written(result_stride);
        default: ;
      endcase
    end
    if (read) begin
      case (read_offset)
        wf_shell_pkg::PROGRAM_ADDRESS: rdata <= program_address;
        wf_shell_pkg::PROGRAM_INSTRUCTION_WORDS: rdata <= instruction_words;
        wf_shell_pkg::PROGRAM_WORDS: rdata <= program_words;
        wf_shell_pkg::PROGRAM_CRC: rdata <= program_crc;
        wf_shell_pkg::IMAGE_STRIDE: rdata <= image_stride;
        wf_shell_pkg::RESULT_STRIDE: rdata <= result_stride;
        wf_shell_pkg::PROGRESS: rdata <= 32'(progress);
        default: rdata <= '0;
      endcase
    end
    if (!rst_n) begin
      {program_address, instruction_words, program_words, program_crc} <= '0;
      {image_stride, result_stride, rdata} <= '0;
    end
  end

`ifndef SYNTHESIS
  initial begin
    program_registers_share_16_bytes: assert (
        wf_shell_pkg::PROGRAM_ADDRESS[3:0] == '0 &&
        wf_shell_pkg::PROGRAM_CRC == wf_shell_pkg::PROGRAM_ADDRESS + 17'd12
    ) else $fatal(1, "The program's four registers must start at a multiple of 16.");
  end
`endif
endmodule
