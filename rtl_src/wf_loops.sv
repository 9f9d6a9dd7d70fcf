// A nest of loops and the address sum(index * stride), kept up by additions alone.
// COUNTS, STRIDES and `index` hold 32 bits a level, the innermost level lowest.
module wf_loops #(
    parameter int LEVELS = 1,
    parameter logic [32*LEVELS-1:0] COUNTS = 2,
    parameter logic [32*LEVELS-1:0] STRIDES = 1,
    parameter int ADDRESS_BITS = 1
) (
    input  logic                    clk,
    input  logic                    rst_n,
    input  logic                    step,
    output logic [   32*LEVELS-1:0] index,
    output logic [      LEVELS-1:0] ends,    // this level and all inside it are on their last turn
    output logic [ADDRESS_BITS-1:0] address
);
  // What the address gains when `level` steps and the levels inside it start again.
  function automatic int gain(input int level);
    gain = level < LEVELS ? STRIDES[32*level+:32] : 0;
    for (int inner = 0; inner < level; inner++) begin
      gain = gain - (COUNTS[32*inner+:32] - 1) * STRIDES[32*inner+:32];
    end
  endfunction

  for (genvar level = 0; level < LEVELS; level++) begin : g_level
    localparam int COUNT = COUNTS[32*level+:32];
    localparam int BITS = COUNT > 1 ? $clog2(COUNT) : 1;
    localparam int GAIN = gain(level), OUTER_GAIN = gain(level + 1);

    logic [BITS-1:0] turn;
    logic [ADDRESS_BITS-1:0] inner_change, change;
    logic inner_end, last, at_end;

    if (level == 0) begin : g_innermost
      assign inner_end    = 1'b1;
      assign inner_change = ADDRESS_BITS'(GAIN);
    end else begin : g_outer
      assign inner_end    = g_level[level-1].at_end;
      assign inner_change = g_level[level-1].change;
    end

    wf_counter #(.COUNT(COUNT)) counter (.clk, .rst_n, .step(step && inner_end), .index(turn), .last);

    assign at_end = inner_end && (COUNT == 1 || last);
    assign change = at_end ? ADDRESS_BITS'(OUTER_GAIN) : inner_change;
    assign ends[level] = at_end;
    assign index[32*level+:32] = 32'(turn);
  end

  always_ff @(posedge clk) begin
    if (!rst_n) address <= '0;
    else if (step) address <= address + g_level[LEVELS-1].change;
  end

`ifndef SYNTHESIS
  initial begin
    sizes_are_positive: assert (LEVELS >= 1 && ADDRESS_BITS >= 1)
      else $fatal(1, "LEVELS and ADDRESS_BITS must be at least 1.");
  end
`endif
endmodule
