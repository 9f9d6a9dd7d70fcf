// clip((sum + bias) >> shift), with a bias and a shift for each filter and no multiplier.
// A ROM word holds {shift, bias} for FILTERS filters, and serves HOLD beats.
module wf_requantize #(
    parameter int SUM_BITS = 18,
    parameter int BIAS_BITS = 19,
    parameter int OUT_BITS = 8,
    parameter int LOW = -128,
    parameter int HIGH = 127,
    parameter int PIXELS = 1,
    parameter int FILTERS = 1,
    parameter int HOLD = 1,
    parameter int WORDS = 2,
    parameter int LOAD_BITS = 1,  // see wf_load
    parameter FILE = ""
) (
    input  logic                               clk,
    input  logic                               rst_n,
    input  logic [              LOAD_BITS-1:0] load,
    input  logic                               en,
    input  logic [PIXELS*FILTERS*SUM_BITS-1:0] in_data,   // [pixel][filter]
    input  logic                               in_valid,
    output logic [PIXELS*FILTERS*OUT_BITS-1:0] out_data,
    output logic                               out_valid
);
  localparam int BITS = BIAS_BITS + 1;
  localparam int SHIFT_BITS = $clog2(BITS), ENTRY_BITS = BIAS_BITS + SHIFT_BITS;

  logic [FILTERS*ENTRY_BITS-1:0] entries;
  logic [PIXELS*FILTERS*(OUT_BITS+1)-1:0] unclipped;
  logic [PIXELS*FILTERS*OUT_BITS-1:0] clipped;
  logic [(HOLD > 1 ? $clog2(HOLD) : 1)-1:0] unused_index;
  logic last;

  wf_counter #(.COUNT(HOLD)) counter (
      .clk, .rst_n, .step(en && in_valid), .index(unused_index), .last
  );
  wf_rom_sequence #(
      .WIDTH(FILTERS * ENTRY_BITS), .DEPTH(WORDS), .FILE(FILE), .LOAD_BITS(LOAD_BITS), .PORT(1)
  ) rom (
      .clk, .rst_n, .load, .advance(en && in_valid && last), .data(entries)
  );
  wf_valid_delay #(.STAGES(3)) delay (.clk, .rst_n, .en, .in_valid, .out_valid);
  wf_limit #(
      .IN_BITS(OUT_BITS + 1), .OUT_BITS(OUT_BITS), .LOW(LOW), .HIGH(HIGH), .LANES(PIXELS * FILTERS),
      .LOAD_BITS(LOAD_BITS)
  ) limit (.in_data(unclipped), .out_data(clipped), .load);
  always_ff @(posedge clk) if (en) out_data <= clipped;

  for (genvar filter = 0; filter < FILTERS; filter++) begin : g_filter
    wire signed [BIAS_BITS-1:0] bias = entries[filter*ENTRY_BITS+:BIAS_BITS];
    logic [SHIFT_BITS-1:0] shift;
    always_ff @(posedge clk) if (en) shift <= entries[filter*ENTRY_BITS+BIAS_BITS+:SHIFT_BITS];

    for (genvar pixel = 0; pixel < PIXELS; pixel++) begin : g_pixel
      localparam int LANE = pixel * FILTERS + filter;
      wire signed [SUM_BITS-1:0] sum = in_data[LANE*SUM_BITS+:SUM_BITS];
      logic signed [BITS-1:0] biased;
      wire negative = biased[BITS-1];

      // The largest shift comes first. Each level keeps only the bits that later levels can still
      // bring into the result, and notes whether any that it drops differs from the sign.
      for (genvar level = 0; level <= SHIFT_BITS; level++) begin : g_level
        localparam int DISTANCE = 1 << (SHIFT_BITS - level);
        localparam int KEPT = OUT_BITS - 2 + DISTANCE;
        logic [KEPT-1:0] kept;
        logic lost;
        if (level == 0) begin : g_whole
          assign kept = KEPT'(biased);
          assign lost = 1'b0;
        end else begin : g_shifted
          wire [KEPT+DISTANCE-1:0] given = g_level[level-1].kept;
          wire shifts = shift[SHIFT_BITS-level];
          assign kept = shifts ? given[DISTANCE+:KEPT] : given[KEPT-1:0];
          assign lost = g_level[level-1].lost
              || (!shifts && given[KEPT+:DISTANCE] != {DISTANCE{negative}});
        end
      end

      logic [OUT_BITS:0] shifted;  // out of range if bits were lost
      assign unclipped[LANE*(OUT_BITS+1)+:OUT_BITS+1] = shifted;

      always_ff @(posedge clk) begin
        if (en) begin
          biased <= BITS'(sum) + BITS'(bias);
          shifted <= {negative, negative ^ g_level[SHIFT_BITS].lost, g_level[SHIFT_BITS].kept};
        end
      end
    end
  end

`ifndef SYNTHESIS
  initial begin
    bias_is_as_wide_as_a_sum: assert (BIAS_BITS >= SUM_BITS)
      else $fatal(1, "BIAS_BITS must be at least SUM_BITS, or adding the bias can overflow.");
    sizes_are_positive: assert (HOLD >= 1 && WORDS >= 1)
      else $fatal(1, "HOLD and WORDS must be at least 1.");
  end
`endif
endmodule
