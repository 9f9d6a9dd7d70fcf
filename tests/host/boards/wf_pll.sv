// Stands in for the PLL: the test's clock is the core's.
module wf_pll #(
    parameter int INPUT_DIVIDER = 1, FEEDBACK_DIVIDER = 1, OUTPUT_DIVIDER = 1
) (
    input logic reference,
    output logic clk, late_clk, locked
);
  assign clk = reference;
  assign late_clk = !reference;  // any time between two edges of `clk` is the same here
  assign locked = 1'b1;
endmodule
