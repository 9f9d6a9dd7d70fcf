// The maximum or the rounded mean of each window of wf_window.
module wf_pool #(
    parameter int BITS = 8,
    parameter int MAXIMUM = 0,
    parameter int FIXED_COUNT = 0,  // a mean divides by the whole window, not by its cells on the map
    parameter int STEPS = 4,  // beats that make one window
    // How much one step covers.
    parameter int PIXELS = 1,
    parameter int TAPS = 1,
    parameter int CHANNELS = 1,
    localparam int LANES = PIXELS * CHANNELS
) (
    input  logic                       clk,
    input  logic                       rst_n,
    input  logic [LANES*TAPS*BITS-1:0] in_data,    // [pixel][tap][channel]
    input  logic [    PIXELS*TAPS-1:0] in_on_map,
    input  logic                       in_valid,
    output logic                       in_ready,
    output logic [     LANES*BITS-1:0] out_data,
    output logic                       out_valid,
    input  logic                       out_ready
);
  localparam int COUNT_BITS = $clog2(TAPS * STEPS + 1);
  localparam int SUM_BITS = MAXIMUM != 0 ? BITS : BITS + COUNT_BITS;

  logic [LANES*TAPS*BITS-1:0] by_channel;
  logic [LANES*SUM_BITS-1:0] reduced;
  logic [LANES*BITS-1:0] results;
  logic reduced_valid, results_valid;

  wf_swap #(.BITS(BITS), .OUTER(PIXELS), .A(TAPS), .B(CHANNELS)) separate (
      .in_data, .out_data(by_channel)
  );
  wf_reduce #(
      .IN_BITS(BITS), .OUT_BITS(SUM_BITS), .LANES(LANES), .TERMS(TAPS), .STEPS(STEPS),
      .MAXIMUM(MAXIMUM)
  ) reduce (
      .clk, .rst_n, .en(in_ready), .in_data(by_channel), .in_valid,
      .out_data(reduced), .out_valid(reduced_valid)
  );

  if (MAXIMUM != 0) begin : g_maximum
    wire unused = &in_on_map;
    assign results = reduced;
    assign results_valid = reduced_valid;
  end else begin : g_mean
    logic [PIXELS-1:0] means_valid;
    assign results_valid = &means_valid;

    for (genvar pixel = 0; pixel < PIXELS; pixel++) begin : g_pixel
      logic [2*TAPS-1:0] ones;  // as signed two-bit values
      logic [COUNT_BITS:0] count;
      logic unused_valid;
      wire unused_sign = count[COUNT_BITS];
      for (genvar tap = 0; tap < TAPS; tap++) begin : g_tap
        assign ones[2*tap+:2] = {1'b0, in_on_map[pixel*TAPS+tap]};
      end
      wf_reduce #(.IN_BITS(2), .OUT_BITS(COUNT_BITS + 1), .TERMS(TAPS), .STEPS(STEPS)) cells (
          .clk, .rst_n, .en(in_ready), .in_data(ones), .in_valid,
          .out_data(count), .out_valid(unused_valid)
      );
      wf_mean #(.BITS(BITS), .MAX_COUNT(TAPS * STEPS), .FIXED(FIXED_COUNT), .LANES(CHANNELS)) mean (
          .clk, .rst_n, .en(in_ready), .count(count[COUNT_BITS-1:0]),
          .in_data(reduced[pixel*CHANNELS*SUM_BITS+:CHANNELS*SUM_BITS]), .in_valid(reduced_valid),
          .out_data(results[pixel*CHANNELS*BITS+:CHANNELS*BITS]), .out_valid(means_valid[pixel])
      );
    end
  end

  wf_skid #(.WIDTH(LANES * BITS)) skid (
      .clk, .rst_n, .in_data(results), .in_valid(results_valid), .in_ready,
      .out_data, .out_valid, .out_ready
  );

  // Read by the simulator's stall counters.
  wire [1:0] unused_activity = {!in_ready, in_ready && in_valid};  // {blocked, busy}

`ifndef SYNTHESIS
  initial begin
    sizes_are_positive: assert (STEPS >= 1 && PIXELS >= 1 && TAPS >= 1 && CHANNELS >= 1)
      else $fatal(1, "STEPS, PIXELS, TAPS and CHANNELS must be at least 1.");
  end

  always @(posedge clk) if (rst_n) begin
    if ($past(rst_n && in_valid && !in_ready)) begin
      input_is_held: assert (in_valid)
        else $error("in_valid must stay high until in_ready.");
    end
  end
`endif
endmodule
