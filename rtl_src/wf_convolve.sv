// Direct convolution, depthwise convolution and dense layers, on the windows of wf_window.
// The sums of a step go on a few at a time, so that they can share their requantisers.
module wf_convolve #(
    parameter int BITS = 8,
    parameter int WEIGHT_BITS = 8,
    parameter int SUM_BITS = 20,
    parameter int BIAS_BITS = 21,
    parameter int OUT_BITS = 8,
    parameter int LOW = -128,
    parameter int HIGH = 127,
    parameter int DEPTHWISE = 0,  // each channel has its own FILTERS filters
    parameter int STEPS = 9,  // beats that make one sum
    parameter int OUT_DEPTH = 1,
    parameter int FILTER_GROUPS = 1,  // sets of sums that make one pixel; the last may be part full
    parameter int PAIRS = 0,
    parameter int OWN_MIDDLE = 0,  // without it, a pixel's first LANES filters are zero; see wf_trim
    parameter int PACKED = 0,
    // How much one step covers.
    parameter int PIXELS = 1,
    parameter int TAPS = 1,
    parameter int CHANNELS = 1,
    parameter int FILTERS = 1,
    parameter int LANES = 1,  // values that are requantised
    parameter int LOAD_BITS = 1,  // see wf_load
    parameter WEIGHTS_FILE = "",
    parameter REQUANTIZE_FILE = "",
    localparam int SEPARATE = DEPTHWISE != 0 ? CHANNELS : 1
) (
    input  logic                                 clk,
    input  logic                                 rst_n,
    input  logic [                LOAD_BITS-1:0] load,
    input  logic [PIXELS*TAPS*CHANNELS*BITS-1:0] in_data,   // [pixel][tap][channel]
    input  logic                                 in_valid,
    output logic                                 in_ready,
    output logic [           LANES*OUT_BITS-1:0] out_data,
    output logic                                 out_valid,
    input  logic                                 out_ready
);
  localparam int TERMS = TAPS * CHANNELS / SEPARATE;
  localparam int SUMS = PIXELS * SEPARATE * FILTERS;
  localparam int OUT_FILTERS = LANES < OUT_DEPTH ? LANES : OUT_DEPTH;
  // The beats of one position, or of all PIXELS if they go side by side.
  localparam int BEATS = FILTER_GROUPS * SUMS / LANES, KEPT = PIXELS * OUT_DEPTH / LANES;

  logic [PIXELS*TAPS*CHANNELS*BITS-1:0] operands;
  logic [SUMS*SUM_BITS-1:0] sums;
  logic [LANES*SUM_BITS-1:0] parts, kept;
  logic [LANES*OUT_BITS-1:0] results;
  logic en, sums_valid, parts_valid, kept_valid, results_valid;

  wf_swap #(.BITS(BITS), .OUTER(PIXELS), .A(TERMS), .B(SEPARATE)) separate (
      .in_data, .out_data(operands)
  );
  wf_mac #(
      .INPUT_BITS(BITS), .WEIGHT_BITS(WEIGHT_BITS), .SUM_BITS(SUM_BITS), .GROUPS(PIXELS * SEPARATE),
      .WEIGHT_GROUPS(SEPARATE), .FILTERS(FILTERS), .TERMS(TERMS), .STEPS(STEPS),
      .WORDS(FILTER_GROUPS * STEPS), .PAIRS(PAIRS), .OWN_MIDDLE(OWN_MIDDLE), .PACKED(PACKED),
      .FILE(WEIGHTS_FILE), .LOAD_BITS(LOAD_BITS)
  ) mac (
      .clk, .rst_n, .load, .en(in_ready), .in_data(operands), .in_valid,
      .out_data(sums), .out_valid(sums_valid)
  );
  wf_serialize #(.WIDTH(LANES * SUM_BITS), .BEATS(SUMS / LANES)) serialize (
      .clk, .rst_n, .in_data(sums), .in_valid(sums_valid), .in_ready,
      .en, .out_data(parts), .out_valid(parts_valid)
  );
  wf_trim #(
      .BITS(SUM_BITS), .FILTERS(LANES), .GROUPS(BEATS), .KEPT(KEPT), .MIDDLE(PAIRS - OWN_MIDDLE)
  ) trim (
      .clk, .rst_n, .load(1'b0), .en, .in_data(parts), .in_valid(parts_valid),
      .out_data(kept), .out_valid(kept_valid)
  );
  wf_requantize #(
      .SUM_BITS(SUM_BITS), .BIAS_BITS(BIAS_BITS), .OUT_BITS(OUT_BITS), .LOW(LOW), .HIGH(HIGH),
      .PIXELS(LANES / OUT_FILTERS), .FILTERS(OUT_FILTERS), .WORDS(OUT_DEPTH / OUT_FILTERS),
      .FILE(REQUANTIZE_FILE), .LOAD_BITS(LOAD_BITS)
  ) requantize (
      .clk, .rst_n, .load, .en, .in_data(kept), .in_valid(kept_valid),
      .out_data(results), .out_valid(results_valid)
  );
  wf_skid #(.WIDTH(LANES * OUT_BITS)) skid (
      .clk, .rst_n, .in_data(results), .in_valid(results_valid), .in_ready(en),
      .out_data, .out_valid, .out_ready
  );

  // Read by the simulator's stall counters.
  wire [1:0] unused_activity = {!in_ready, in_ready && in_valid};  // {blocked, busy}

`ifndef SYNTHESIS
  initial begin
    sizes_are_positive: assert (STEPS >= 1 && FILTER_GROUPS >= 1)
      else $fatal(1, "STEPS and FILTER_GROUPS must be at least 1.");
    several_pixels_are_whole: assert (PIXELS == 1 || SUMS * FILTER_GROUPS == PIXELS * OUT_DEPTH)
      else $fatal(1, "A beat of several PIXELS must hold just their own filters, and all of them.");
    lanes_fit_the_sums: assert (SUMS % LANES == 0 && (OUT_DEPTH % LANES == 0 || LANES % OUT_DEPTH == 0))
      else $fatal(1, "LANES must divide a step's sums, and be a part of a pixel or whole pixels.");
  end

  always @(posedge clk) if (rst_n) begin
    if ($past(rst_n && in_valid && !in_ready)) begin
      input_is_held: assert (in_valid)
        else $error("in_valid must stay high until in_ready.");
    end
  end
`endif
endmodule
