// Joins streams along the channels: for each pixel, every input's beats in turn.
module wf_concat #(
    parameter int BITS = 8,
    parameter int LANES = 1,
    parameter int INPUTS = 2,
    parameter logic [32*INPUTS-1:0] BEATS = {32'd2, 32'd1}  // a pixel, the first input's lowest
) (
    input  logic                         clk,
    input  logic                         rst_n,
    input  logic [INPUTS*LANES*BITS-1:0] in_data,   // [input][lane]
    input  logic [           INPUTS-1:0] in_valid,
    output logic [           INPUTS-1:0] in_ready,
    output logic [       LANES*BITS-1:0] out_data,
    output logic                         out_valid,
    input  logic                         out_ready
);
  logic [$clog2(INPUTS)-1:0] turn;
  logic [INPUTS-1:0] finished;
  logic [LANES*BITS-1:0] chosen;
  logic en, unused_last;

  for (genvar port = 0; port < INPUTS; port++) begin : g_input
    localparam int COUNT = BEATS[32*port+:32];
    logic [(COUNT > 1 ? $clog2(COUNT) : 1)-1:0] unused_index;
    logic last;
    wire take = in_valid[port] && in_ready[port];
    wf_counter #(.COUNT(COUNT)) beats (.clk, .rst_n, .step(take), .index(unused_index), .last);
    assign in_ready[port] = en && turn == port;
    assign finished[port] = take && last;
  end

  wf_counter #(.COUNT(INPUTS)) turns (
      .clk, .rst_n, .step(|finished), .index(turn), .last(unused_last)
  );
  wf_select #(.WIDTH(LANES * BITS), .WAYS(INPUTS)) pick (.options(in_data), .index(turn), .chosen);
  wf_skid #(.WIDTH(LANES * BITS)) skid (
      .clk, .rst_n, .in_data(chosen), .in_valid(in_valid[turn]), .in_ready(en),
      .out_data, .out_valid, .out_ready
  );

  // Read by the simulator's stall counters.
  wire [1:0] unused_activity = {!en, en && in_valid[turn]};  // {blocked, busy}

`ifndef SYNTHESIS
  initial begin
    joins_several_inputs: assert (INPUTS >= 2)
      else $fatal(1, "INPUTS must be at least 2.");
  end

  always @(posedge clk) if (rst_n) begin
    if ($past(rst_n)) begin
      inputs_are_held: assert (($past(in_valid & ~in_ready) & ~in_valid) == '0)
        else $error("Each bit of in_valid must stay high until its bit of in_ready.");
    end
    one_input_has_the_turn: assert ($onehot0(in_ready))
      else $error("At most one input may be ready.");
  end
`endif
endmodule
