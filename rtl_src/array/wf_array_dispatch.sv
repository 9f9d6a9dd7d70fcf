// Joins fetched words into instructions, and hands each to its unit in the program's order.
module wf_array_dispatch #(
    parameter int WORD_BITS = 32,
    localparam int WORDS = wf_array_pkg::INSTRUCTION_BITS / WORD_BITS
) (
    input  logic                 clk,
    input  logic                 rst_n,
    input  logic [         95:0] counters,
    input  logic [WORD_BITS-1:0] word,
    input  logic                 fetched,
    output logic                 word_taken,
    output logic [        511:0] instruction,
    output logic                 push_read,
    input  logic                 read_room,
    output logic                 push_pass,
    input  logic                 pass_room,
    output logic                 push_drain,
    input  logic                 drain_room,
    output logic                 ended
);
  logic [WORD_BITS-1:0] next;
  logic offered, room, whole, last, met;
  logic [(WORDS > 1 ? $clog2(WORDS) : 1)-1:0] unused_index;
  wire [2:0] kind = instruction[511:509];
  wire drains = kind == wf_array_pkg::KIND_SETUP || kind == wf_array_pkg::KIND_DRAIN;
  wire wanted = !whole || push_read || push_pass || push_drain;

  assign push_read  = whole && kind == wf_array_pkg::KIND_READ && read_room;
  assign push_pass  = whole && kind == wf_array_pkg::KIND_PASS && pass_room;
  assign push_drain = whole && drains && drain_room;
  assign word_taken = offered && wanted;

  wf_fifo #(.WIDTH(WORD_BITS), .DEPTH(wf_array_pkg::FETCH_WORDS)) fifo (
      .ap_clk(clk), .ap_rst_n(rst_n), .in0_tdata(word), .in0_tvalid(fetched), .in0_tready(room),
      .out0_tdata(next), .out0_tvalid(offered), .out0_tready(wanted)
  );
  wf_counter #(.COUNT(WORDS)) words (.clk, .rst_n, .step(word_taken), .index(unused_index), .last);
  wf_array_waits gate (.counters, .waits(instruction[508:413]), .met);

  always_ff @(posedge clk) begin
    if (word_taken) instruction <= 512'({next, instruction} >> WORD_BITS);
    whole <= rst_n && (word_taken ? last : !wanted);
    ended <= rst_n && whole && kind == wf_array_pkg::KIND_END && met;
  end

  wire unused = room;
`ifndef SYNTHESIS
  always @(posedge clk) if (rst_n) begin
    if (fetched) begin
      fetches_only_what_fits: assert (room) else $error("The instruction FIFO must have room.");
    end
    if (whole) begin
      kind_is_known: assert (kind <= wf_array_pkg::KIND_DRAIN)
        else $error("The program holds something that is no instruction.");
    end
  end
`endif
endmodule
