// The words of a wf_weights in turn, round and round. `data` is a register, and shows the first word
// from the third cycle after a reset or a write. Reading two words ahead spares the datapath two
// stages of delay.
module wf_rom_sequence #(
    parameter int WIDTH = 8,
    parameter int DEPTH = 2,
    parameter int LOAD_BITS = 1,  // see wf_load
    parameter int PORT = 0,
    parameter FILE = ""
) (
    input  logic             clk,
    input  logic             rst_n,
    input  logic [LOAD_BITS-1:0] load,
    input  logic             advance,
    output logic [WIDTH-1:0] data
);
  localparam int ADDRESS_BITS = DEPTH > 1 ? $clog2(DEPTH) : 1;

  logic [1:0] priming;
  logic [ADDRESS_BITS-1:0] address;
  logic [WIDTH-1:0] following;
  logic unused_last;
  wire fetch = advance || priming[0];
  wire keeps_on = rst_n && !(LOAD_BITS > 1 && load[PORT%LOAD_BITS]);

  wf_counter #(.COUNT(DEPTH)) counter (
      .clk, .rst_n(keeps_on), .step(fetch), .index(address), .last(unused_last)
  );
  wf_weights #(.WIDTH(WIDTH), .DEPTH(DEPTH), .FILE(FILE), .LOAD_BITS(LOAD_BITS), .PORT(PORT)) rom (
      .clk, .en(fetch), .address, .data(following), .load
  );

  always_ff @(posedge clk) begin
    priming <= keeps_on ? priming >> 1 : 2'b11;
    if (fetch) data <= following;
  end

`ifndef SYNTHESIS
  initial begin
    sizes_are_positive: assert (WIDTH >= 1 && DEPTH >= 1)
      else $fatal(1, "WIDTH and DEPTH must be at least 1.");
  end

  always @(posedge clk) if (rst_n) begin
    if (advance) begin
      first_word_has_arrived: assert (!priming[0])
        else $error("advance must stay low for two cycles after a reset.");
    end
  end
`endif
endmodule
