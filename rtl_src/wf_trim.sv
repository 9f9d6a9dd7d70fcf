// From the sums of all the filters that the multipliers ran to those of the layer's own.
//
// A position has GROUPS groups of FILTERS filters, each lasting HOLD beats of [pixel][filter]. With
// MIDDLE, the first group's filters are all zero: its sums are the pairs' middle term, which is
// taken from the others. KEPT groups follow. The rest only filled up a step, and are dropped.
// With CONSTANTS, each kept value also gains its entry of a ROM. Sums are taken modulo 2**BITS.
module wf_trim #(
    parameter int BITS = 20,
    parameter int PIXELS = 1,
    parameter int FILTERS = 1,
    parameter int HOLD = 1,
    parameter int GROUPS = 4,
    parameter int KEPT = 2,
    parameter int MIDDLE = 1,
    parameter int CONSTANTS = 0,
    parameter int LOAD_BITS = 1,  // see wf_load
    parameter FILE = "",
    localparam int LANES = PIXELS * FILTERS
) (
    input  logic                  clk,
    input  logic                  rst_n,
    input  logic [ LOAD_BITS-1:0] load,
    input  logic                  en,
    input  logic [LANES*BITS-1:0] in_data,
    input  logic                  in_valid,
    output logic [LANES*BITS-1:0] out_data,
    output logic                  out_valid
);
  logic [LANES*BITS-1:0] trimmed;
  logic trimmed_valid;

  if (GROUPS == KEPT) begin : g_all
    wire unused = &{clk, rst_n, en};
    assign {trimmed, trimmed_valid} = {in_data, in_valid};
  end else begin : g_some
    localparam int GROUP_BITS = $clog2(GROUPS);
    logic [(HOLD > 1 ? $clog2(HOLD) : 1)-1:0] unused_beat;
    logic [GROUP_BITS-1:0] group;
    logic last_beat, last_group, leading, kept;
    wire step = en && in_valid;

    wf_counter #(.COUNT(HOLD)) beats (.clk, .rst_n, .step, .index(unused_beat), .last(last_beat));
    wf_counter #(.COUNT(GROUPS)) groups (
        .clk, .rst_n, .step(step && last_beat), .index(group), .last(last_group)
    );
    always_ff @(posedge clk) begin
      if (!rst_n || (step && last_beat && last_group)) begin
        {leading, kept} <= MIDDLE != 0 ? 2'b10 : 2'b01;
      end else if (step && last_beat) begin
        {leading, kept} <= {1'b0, leading || (kept && group != GROUP_BITS'(MIDDLE + KEPT - 1))};
      end
    end

    if (MIDDLE != 0) begin : g_middle
      for (genvar pixel = 0; pixel < PIXELS; pixel++) begin : g_pixel
        // A ring with an entry for each beat of a group. The lowest is the present beat's.
        logic [HOLD*BITS-1:0] middles;
        wire [BITS-1:0] middle = middles[BITS-1:0];
        wire [BITS-1:0] following = leading ? in_data[pixel*FILTERS*BITS+:BITS] : middle;
        always_ff @(posedge clk) if (step) middles <= (HOLD * BITS)'({following, middles} >> BITS);
        for (genvar lane = pixel * FILTERS; lane < (pixel + 1) * FILTERS; lane++) begin : g_lane
          always_ff @(posedge clk) begin
            if (en) trimmed[lane*BITS+:BITS] <= in_data[lane*BITS+:BITS] - middle;
          end
        end
      end
      wf_valid_delay delay (.clk, .rst_n, .en, .in_valid(in_valid && kept), .out_valid(trimmed_valid));
    end else begin : g_dropping
      assign {trimmed, trimmed_valid} = {in_data, in_valid && kept};
    end
  end

  if (CONSTANTS != 0) begin : g_constants
    logic [LANES*BITS-1:0] constants;
    wf_rom_sequence #(
        .WIDTH(LANES * BITS), .DEPTH(KEPT * HOLD), .FILE(FILE), .LOAD_BITS(LOAD_BITS), .PORT(2)
    ) rom (
        .clk, .rst_n, .load, .advance(en && trimmed_valid), .data(constants)
    );
    for (genvar lane = 0; lane < LANES; lane++) begin : g_lane
      always_ff @(posedge clk) begin
        if (en) out_data[lane*BITS+:BITS] <= trimmed[lane*BITS+:BITS] + constants[lane*BITS+:BITS];
      end
    end
    wf_valid_delay delay (.clk, .rst_n, .en, .in_valid(trimmed_valid), .out_valid);
  end else begin : g_as_they_are
    wire unused_weights = &{|FILE, load};
    assign {out_data, out_valid} = {trimmed, trimmed_valid};
  end

`ifndef SYNTHESIS
  initial begin
    groups_hold_the_kept: assert (KEPT >= 1 && GROUPS >= KEPT + MIDDLE)
      else $fatal(1, "GROUPS must be at least KEPT + MIDDLE, and KEPT at least 1.");
  end
`endif
endmodule
