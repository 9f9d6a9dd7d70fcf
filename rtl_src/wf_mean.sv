// (sum + count / 2) / count, rounded down, for sums of `count` signed BITS-bit values.
// Long division, a quotient bit a stage: a remainder is only as wide as the count.
module wf_mean #(
    parameter int BITS = 8,
    parameter int MAX_COUNT = 9,
    parameter int FIXED = 1,  // every count is MAX_COUNT, and `count` is not read
    parameter int LANES = 1,
    localparam int COUNT_BITS = $clog2(MAX_COUNT + 1),
    localparam int SUM_BITS = BITS + COUNT_BITS
) (
    input  logic                      clk,
    input  logic                      rst_n,
    input  logic                      en,
    input  logic [LANES*SUM_BITS-1:0] in_data,
    input  logic [    COUNT_BITS-1:0] count,
    input  logic                      in_valid,
    output logic [    LANES*BITS-1:0] out_data,
    output logic                      out_valid
);
  localparam int STAGES = FIXED != 0 && (MAX_COUNT & (MAX_COUNT - 1)) == 0 ? 0 : BITS;

  wire [COUNT_BITS-1:0] divisor = FIXED != 0 ? COUNT_BITS'(MAX_COUNT) : count;
  // Adding count * 2**(BITS - 1) makes the dividend unsigned. That flips the quotient's top bit.
  wire [SUM_BITS-1:0] lift = (SUM_BITS'(divisor) << (BITS - 1)) + SUM_BITS'(divisor) / 2;

  wf_valid_delay #(.STAGES(STAGES + 1)) delay (.clk, .rst_n, .en, .in_valid, .out_valid);

  for (genvar stage = 0; stage < STAGES; stage++) begin : g_divisor
    logic [COUNT_BITS-1:0] value;
    if (FIXED != 0) begin : g_fixed
      assign value = divisor;
    end else if (stage == 0) begin : g_first
      always_ff @(posedge clk) if (en) value <= divisor;
    end else begin : g_later
      always_ff @(posedge clk) if (en) value <= g_divisor[stage-1].value;
    end
  end

  for (genvar lane = 0; lane < LANES; lane++) begin : g_lane
    // The remainder, then the dividend's bits still to come, then the quotient's so far.
    for (genvar stage = 0; stage <= STAGES; stage++) begin : g_stage
      logic [SUM_BITS-1:0] state;
      if (stage == 0) begin : g_lifted
        always_ff @(posedge clk) if (en) state <= in_data[lane*SUM_BITS+:SUM_BITS] + lift;
      end else begin : g_divided
        wire [SUM_BITS-1:0] given = g_stage[stage-1].state;
        wire [COUNT_BITS:0] trial = given[SUM_BITS-1:BITS-1] - {1'b0, g_divisor[stage-1].value};
        always_ff @(posedge clk) begin
          if (en) begin
            state <= trial[COUNT_BITS] ? given << 1 : {trial[COUNT_BITS-1:0], given[BITS-2:0], 1'b1};
          end
        end
      end
    end

    wire [BITS-1:0] quotient = BITS'(g_stage[STAGES].state >> (STAGES == 0 ? COUNT_BITS - 1 : 0));
    assign out_data[lane*BITS+:BITS] = {!quotient[BITS-1], quotient[BITS-2:0]};
  end

`ifndef SYNTHESIS
  initial begin
    values_have_two_bits: assert (BITS >= 2)
      else $fatal(1, "BITS must be at least 2.");
    max_count_is_positive: assert (MAX_COUNT >= 1)
      else $fatal(1, "MAX_COUNT must be at least 1.");
  end

  always @(posedge clk) if (rst_n) begin
    if (FIXED == 0 && in_valid) begin
      count_is_in_range: assert (COUNT_BITS'(count - 1'b1) < COUNT_BITS'(MAX_COUNT))
        else $error("count must be 1 to MAX_COUNT.");
    end
  end
`endif
endmodule
