// Changes a stream's lanes and the size of its fields, at the full rate of the narrower side.
// Beats are gathered up to the least common multiple of the two lane counts, then dealt out.
module wf_adapt #(
    parameter int BITS = 8,
    parameter int IN_FIELD = 8,
    parameter int IN_LANES = 2,
    parameter int OUT_FIELD = 8,
    parameter int OUT_LANES = 3
) (
    input  logic                           clk,
    input  logic                           rst_n,
    input  logic [  IN_LANES*IN_FIELD-1:0] in_data,
    input  logic                           in_valid,
    output logic                           in_ready,
    output logic [OUT_LANES*OUT_FIELD-1:0] out_data,
    output logic                           out_valid,
    input  logic                           out_ready
);
  function automatic int common_lanes(input int first, input int second);
    common_lanes = first;
    while (common_lanes % second != 0) common_lanes = common_lanes + first;
  endfunction

  localparam int LANES = common_lanes(IN_LANES, OUT_LANES);
  localparam int GATHERED = LANES / IN_LANES, DEALT = LANES / OUT_LANES;

  logic [IN_LANES*BITS-1:0] incoming;
  logic [OUT_LANES*BITS-1:0] outgoing;
  logic [LANES*BITS-1:0] wide;
  logic wide_valid, wide_ready;
  wire unused = &{clk, rst_n, in_data};

  for (genvar lane = 0; lane < IN_LANES; lane++) begin : g_in
    assign incoming[lane*BITS+:BITS] = in_data[lane*IN_FIELD+:BITS];
  end
  for (genvar lane = 0; lane < OUT_LANES; lane++) begin : g_out
    assign out_data[lane*OUT_FIELD+:OUT_FIELD] = OUT_FIELD'($signed(outgoing[lane*BITS+:BITS]));
  end

  if (GATHERED > 1) begin : g_gather
    logic [$clog2(GATHERED)-1:0] unused_index;
    logic last;
    wire take = in_valid && in_ready;
    wf_counter #(.COUNT(GATHERED)) counter (.clk, .rst_n, .step(take), .index(unused_index), .last);
    assign in_ready = !wide_valid || wide_ready;
    always_ff @(posedge clk) begin
      if (take) wide <= {incoming, wide[LANES*BITS-1:IN_LANES*BITS]};
      wide_valid <= rst_n && (in_ready ? in_valid && last : 1'b1);
    end
  end else begin : g_whole_in
    assign wide = incoming;
    assign wide_valid = in_valid;
    assign in_ready = wide_ready;
  end

  if (DEALT > 1) begin : g_deal
    logic [$clog2(DEALT)-1:0] index;
    logic [LANES*BITS-1:0] held;
    logic last;
    wire give = out_valid && out_ready;
    wf_counter #(.COUNT(DEALT)) counter (.clk, .rst_n, .step(give), .index, .last);
    wf_select #(.WIDTH(OUT_LANES * BITS), .WAYS(DEALT)) part (
        .options(held), .index, .chosen(outgoing)
    );
    assign wide_ready = !out_valid || (out_ready && last);
    always_ff @(posedge clk) begin
      if (wide_ready) held <= wide;
      out_valid <= rst_n && (wide_valid || !wide_ready);
    end
  end else begin : g_whole_out
    assign outgoing = wide;
    assign out_valid = wide_valid;
    assign wide_ready = out_ready;
  end

`ifndef SYNTHESIS
  initial begin
    sizes_are_positive: assert (IN_LANES >= 1 && OUT_LANES >= 1)
      else $fatal(1, "IN_LANES and OUT_LANES must be at least 1.");
    values_fit_their_fields: assert (BITS <= IN_FIELD && BITS <= OUT_FIELD)
      else $fatal(1, "BITS must not exceed IN_FIELD or OUT_FIELD.");
  end

  always @(posedge clk) if (rst_n) begin
    if ($past(rst_n && in_valid && !in_ready)) begin
      input_is_held: assert (in_valid && $stable(in_data))
        else $error("in_valid and in_data must be held until in_ready.");
    end
    if ($past(rst_n && out_valid && !out_ready)) begin
      output_is_held: assert (out_valid)
        else $error("out_valid must stay high until out_ready.");
    end
  end
`endif
endmodule
