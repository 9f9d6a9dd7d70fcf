// For each lane, the sum or the maximum of TERMS signed values a beat over STEPS beats.
// A sum is taken modulo 2**OUT_BITS.
module wf_reduce #(
    parameter int IN_BITS = 8,
    parameter int OUT_BITS = 10,
    parameter int LANES = 1,
    parameter int TERMS = 2,
    parameter int STEPS = 2,
    parameter int MAXIMUM = 0
) (
    input  logic                           clk,
    input  logic                           rst_n,
    input  logic                           en,
    input  logic [LANES*TERMS*IN_BITS-1:0] in_data,   // [lane][term]
    input  logic                           in_valid,
    output logic [     LANES*OUT_BITS-1:0] out_data,
    output logic                           out_valid
);
  localparam int LEVELS = $clog2(TERMS);

  logic tree_valid, first;
  wf_valid_delay #(.STAGES(LEVELS)) delay (.clk, .rst_n, .en, .in_valid, .out_valid(tree_valid));

  if (STEPS > 1) begin : g_steps
    logic [$clog2(STEPS)-1:0] unused_index;
    logic last;
    wf_counter #(.COUNT(STEPS)) counter (
        .clk, .rst_n, .step(en && tree_valid), .index(unused_index), .last
    );
    always_ff @(posedge clk) begin
      if (!rst_n) begin
        first     <= 1'b1;
        out_valid <= 1'b0;
      end else if (en) begin
        if (tree_valid) first <= last;
        out_valid <= tree_valid && last;
      end
    end
  end else begin : g_one_step
    assign first = 1'b1;
    assign out_valid = tree_valid;
    wire unused = first;
  end

  for (genvar lane = 0; lane < LANES; lane++) begin : g_lane
    for (genvar level = 0; level <= LEVELS; level++) begin : g_level
      localparam int BITS = IN_BITS + level < OUT_BITS ? IN_BITS + level : OUT_BITS;
      for (genvar node = 0; (node << level) < TERMS; node++) begin : g_node
        logic signed [BITS-1:0] value;
        if (level == 0) begin : g_leaf
          assign value = in_data[(lane*TERMS+node)*IN_BITS+:IN_BITS];
        end else begin : g_inner
          wire signed [BITS-1:0] left = BITS'(g_level[level-1].g_node[2*node].value);
          if (((2 * node + 1) << (level - 1)) < TERMS) begin : g_pair
            wire signed [BITS-1:0] right = BITS'(g_level[level-1].g_node[2*node+1].value);
            always_ff @(posedge clk) begin
              if (en) value <= MAXIMUM == 0 ? left + right : left > right ? left : right;
            end
          end else begin : g_single
            always_ff @(posedge clk) if (en) value <= left;
          end
        end
      end
    end

    wire signed [OUT_BITS-1:0] part = OUT_BITS'(g_level[LEVELS].g_node[0].value);
    logic signed [OUT_BITS-1:0] total;
    if (STEPS == 1) begin : g_direct
      assign total = part;
    end else if (MAXIMUM != 0) begin : g_maximum
      always_ff @(posedge clk) if (en && tree_valid && (first || part > total)) total <= part;
    end else begin : g_sum
      always_ff @(posedge clk) if (en && tree_valid) total <= first ? part : total + part;
    end
    assign out_data[lane*OUT_BITS+:OUT_BITS] = total;
  end

`ifndef SYNTHESIS
  initial begin
    sizes_are_positive: assert (TERMS >= 1 && STEPS >= 1)
      else $fatal(1, "TERMS and STEPS must be at least 1.");
    result_holds_a_term: assert (OUT_BITS >= IN_BITS)
      else $fatal(1, "OUT_BITS must be at least IN_BITS.");
  end
`endif
endmodule
