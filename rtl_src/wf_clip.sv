// Saturates a signed value to [LOW, HIGH], which lies within OUT_BITS.
module wf_clip #(
    parameter int IN_BITS = 9,
    parameter int OUT_BITS = 8,
    parameter int LOW = -128,
    parameter int HIGH = 127
) (
    input  logic [ IN_BITS-1:0] in_data,
    output logic [OUT_BITS-1:0] out_data
);
  localparam int LIMIT = 1 << (OUT_BITS - 1);

  wire [IN_BITS-OUT_BITS:0] top = in_data[IN_BITS-1:OUT_BITS-1];
  wire signed [OUT_BITS-1:0] narrow = in_data[OUT_BITS-1:0];
  wire fits = top == '0 || top == '1;
  wire below = fits ? LOW > -LIMIT && narrow < OUT_BITS'(LOW) : in_data[IN_BITS-1];
  wire above = fits ? HIGH < LIMIT - 1 && narrow > OUT_BITS'(HIGH) : !in_data[IN_BITS-1];

  assign out_data = below ? OUT_BITS'(LOW) : above ? OUT_BITS'(HIGH) : narrow;

`ifndef SYNTHESIS
  initial begin
    output_is_no_wider: assert (OUT_BITS <= IN_BITS)
      else $fatal(1, "OUT_BITS must not exceed IN_BITS.");
    limits_are_in_order: assert (LOW <= HIGH)
      else $fatal(1, "LOW must not exceed HIGH.");
    limits_fit_the_output: assert (LOW >= -LIMIT && HIGH < LIMIT)
      else $fatal(1, "LOW and HIGH must fit in OUT_BITS signed bits.");
  end
`endif
endmodule
