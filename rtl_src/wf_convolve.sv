// Direct convolution, depthwise convolution and dense layers, on the windows of wf_window.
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
    parameter int FILTER_GROUPS = 1,  // output beats that make one pixel
    // How much one step covers.
    parameter int PIXELS = 1,
    parameter int TAPS = 1,
    parameter int CHANNELS = 1,
    parameter int FILTERS = 1,
    parameter WEIGHTS_FILE = "",
    parameter REQUANTIZE_FILE = "",
    localparam int SEPARATE = DEPTHWISE != 0 ? CHANNELS : 1,
    localparam int LANES = PIXELS * SEPARATE * FILTERS
) (
    input  logic                                 clk,
    input  logic                                 rst_n,
    input  logic [PIXELS*TAPS*CHANNELS*BITS-1:0] in_data,   // [pixel][tap][channel]
    input  logic                                 in_valid,
    output logic                                 in_ready,
    output logic [           LANES*OUT_BITS-1:0] out_data,
    output logic                                 out_valid,
    input  logic                                 out_ready
);
  localparam int TERMS = TAPS * CHANNELS / SEPARATE;

  logic [PIXELS*TAPS*CHANNELS*BITS-1:0] operands;
  logic [LANES*SUM_BITS-1:0] sums;
  logic [LANES*OUT_BITS-1:0] results;
  logic sums_valid, results_valid;

  wf_swap #(.BITS(BITS), .OUTER(PIXELS), .A(TERMS), .B(SEPARATE)) separate (
      .in_data, .out_data(operands)
  );
  wf_mac #(
      .INPUT_BITS(BITS), .WEIGHT_BITS(WEIGHT_BITS), .SUM_BITS(SUM_BITS), .GROUPS(PIXELS * SEPARATE),
      .WEIGHT_GROUPS(SEPARATE), .FILTERS(FILTERS), .TERMS(TERMS), .STEPS(STEPS),
      .WORDS(FILTER_GROUPS * STEPS), .FILE(WEIGHTS_FILE)
  ) mac (
      .clk, .rst_n, .en(in_ready), .in_data(operands), .in_valid,
      .out_data(sums), .out_valid(sums_valid)
  );
  wf_requantize #(
      .SUM_BITS(SUM_BITS), .BIAS_BITS(BIAS_BITS), .OUT_BITS(OUT_BITS), .LOW(LOW), .HIGH(HIGH),
      .PIXELS(PIXELS), .FILTERS(SEPARATE * FILTERS), .WORDS(FILTER_GROUPS), .FILE(REQUANTIZE_FILE)
  ) requantize (
      .clk, .rst_n, .en(in_ready), .in_data(sums), .in_valid(sums_valid),
      .out_data(results), .out_valid(results_valid)
  );
  wf_skid #(.WIDTH(LANES * OUT_BITS)) skid (
      .clk, .rst_n, .in_data(results), .in_valid(results_valid), .in_ready,
      .out_data, .out_valid, .out_ready
  );

  // Read by the simulator's stall counters.
  wire [1:0] unused_activity = {!in_ready, in_ready && in_valid};  // {blocked, busy}

`ifndef SYNTHESIS
  initial begin
    sizes_are_positive: assert (STEPS >= 1 && FILTER_GROUPS >= 1)
      else $fatal(1, "STEPS and FILTER_GROUPS must be at least 1.");
    several_pixels_are_whole: assert (PIXELS == 1 || FILTER_GROUPS == 1)
      else $fatal(1,
          "A beat of several PIXELS must hold all their filters: FILTER_GROUPS must be 1.");
  end

  always @(posedge clk) if (rst_n) begin
    if ($past(rst_n && in_valid && !in_ready)) begin
      input_is_held: assert (in_valid)
        else $error("in_valid must stay high until in_ready.");
    end
  end
`endif
endmodule
