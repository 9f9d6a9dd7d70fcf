// Takes a layer's trained values, a byte a cycle, and drives its bus `load`.
//
// There are PORTS runs of bytes. Each has WORDS words of BYTES bytes, the highest byte first. When a
// word is whole, its port's bit of `writes` is high for a cycle. The last words stay on the bus, also
// through a reset, so the settings come last and need no memory of their own.
//
//     load = {word, 24 bits of address, 8 bits of writes}
//
// A module that reads the bus has the parameter LOAD_BITS, which is 1 if its values are built in.
module wf_load #(
    parameter int PORTS = 1,
    parameter logic [32*PORTS-1:0] BYTES = 32'd1,
    parameter logic [32*PORTS-1:0] WORDS = 32'd1,
    parameter int LOAD_BITS = 40
) (
    input  logic                 clk,
    input  logic                 rst_n,
    input  logic [          7:0] in_data,
    input  logic                 in_valid,
    output logic                 in_ready,
    output logic [LOAD_BITS-1:0] load
);
  function automatic int bits_for(input logic [32*PORTS-1:0] counts);
    logic [31:0] joined;
    joined = 32'd1;
    for (int port = 0; port < PORTS; port++) joined = joined | (counts[32*port+:32] - 32'd1);
    bits_for = $clog2(joined + 1);
  endfunction

  localparam int BYTE_BITS = bits_for(BYTES), ADDRESS_BITS = bits_for(WORDS);

  logic [LOAD_BITS-33:0] word;
  logic [BYTE_BITS-1:0] byte_index;
  logic [ADDRESS_BITS-1:0] word_index, address;
  logic [PORTS-1:0] turn, writes, last_bytes, last_words;  // a bit for each port

  for (genvar port = 0; port < PORTS; port++) begin : g_port
    assign last_bytes[port] = turn[port] && byte_index == BYTE_BITS'(BYTES[32*port+:32] - 32'd1);
    assign last_words[port] = turn[port] && word_index == ADDRESS_BITS'(WORDS[32*port+:32] - 32'd1);
  end

  assign in_ready = 1'b1;
  assign load = {word, 24'(address), 8'(writes)};

  always_ff @(posedge clk) begin
    writes  <= in_valid ? last_bytes : '0;
    address <= word_index;
    if (in_valid) begin
      word <= (LOAD_BITS - 32)'({word, in_data});
      byte_index <= |last_bytes ? '0 : byte_index + 1'b1;
      if (|last_bytes) word_index <= |last_words ? '0 : word_index + 1'b1;
      if (|last_bytes && |last_words) turn <= turn << 1 | turn >> (PORTS - 1);
    end
    if (!rst_n) begin
      writes <= '0;
      byte_index <= '0;
      word_index <= '0;
      turn <= PORTS'(1);
    end
  end

`ifndef SYNTHESIS
  initial begin
    ports_fit_the_bus: assert (PORTS >= 1 && PORTS <= 8 && ADDRESS_BITS <= 24 && LOAD_BITS >= 40)
      else $fatal(1, "The bus has room for 8 PORTS of 2**24 WORDS, and for a word of at least a byte.");
  end

  always @(posedge clk) if (rst_n) begin
    bytes_never_wait: assert (!(in_valid && !in_ready))
      else $error("in_ready must be high whenever in_valid is.");
  end
`endif
endmodule
