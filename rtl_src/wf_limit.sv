// Saturates signed values to a layer's limits: LOW and HIGH, or else its settings 0 and 1.
module wf_limit #(
    parameter int IN_BITS = 9,
    parameter int OUT_BITS = 8,
    parameter int LOW = -128,
    parameter int HIGH = 127,
    parameter int LANES = 1,
    parameter int LOAD_BITS = 1
) (
    input  logic [ LANES*IN_BITS-1:0] in_data,
    output logic [LANES*OUT_BITS-1:0] out_data,
    input  logic [     LOAD_BITS-1:0] load
);
  logic signed [OUT_BITS-1:0] low, high;
  wire unused = &{low, high};

  wf_setting #(.BITS(OUT_BITS), .LOAD_BITS(LOAD_BITS), .PLACE(0)) lower (.load, .value(low));
  wf_setting #(.BITS(OUT_BITS), .LOAD_BITS(LOAD_BITS), .PLACE(1)) upper (.load, .value(high));

  for (genvar lane = 0; lane < LANES; lane++) begin : g_lane
    wire [IN_BITS-1:0] value = in_data[lane*IN_BITS+:IN_BITS];
    if (LOAD_BITS == 1) begin : g_fixed
      wf_clip #(.IN_BITS(IN_BITS), .OUT_BITS(OUT_BITS), .LOW(LOW), .HIGH(HIGH)) clip (
          .in_data(value), .out_data(out_data[lane*OUT_BITS+:OUT_BITS])
      );
    end else begin : g_loaded
      wire [IN_BITS-OUT_BITS:0] top = value[IN_BITS-1:OUT_BITS-1];
      wire signed [OUT_BITS-1:0] narrow = value[OUT_BITS-1:0];
      wire fits = top == '0 || top == '1;
      wire below = fits ? narrow < low : value[IN_BITS-1];
      wire above = fits ? narrow > high : !value[IN_BITS-1];
      assign out_data[lane*OUT_BITS+:OUT_BITS] = below ? low : above ? high : narrow;
    end
  end

`ifndef SYNTHESIS
  initial begin
    output_is_no_wider: assert (OUT_BITS <= IN_BITS)
      else $fatal(1, "OUT_BITS must not exceed IN_BITS.");
  end
`endif
endmodule
