// The GW2A's PLL, from 27 MHz: clk = reference / INPUT_DIVIDER * FEEDBACK_DIVIDER.
// Its oscillator runs OUTPUT_DIVIDER times as fast as clk.
module wf_pll #(
    parameter int INPUT_DIVIDER = 1,
    parameter int FEEDBACK_DIVIDER = 2,
    parameter int OUTPUT_DIVIDER = 16
) (
    input  logic reference,
    output logic clk,
    output logic locked
);
  rPLL #(
      .DEVICE("GW2A-18C"),
      .FCLKIN("27"),
      .IDIV_SEL(INPUT_DIVIDER - 1),
      .FBDIV_SEL(FEEDBACK_DIVIDER - 1),
      .ODIV_SEL(OUTPUT_DIVIDER)
  ) pll (
      .CLKIN(reference),
      .CLKOUT(clk),
      .LOCK(locked),
      .CLKFB(1'b0),
      .RESET(1'b0),
      .RESET_P(1'b0),
      .FBDSEL(6'd0),
      .IDSEL(6'd0),
      .ODSEL(6'd0),
      .PSDA(4'd0),
      .DUTYDA(4'd0),
      .FDLY(4'd0)
  );

`ifndef SYNTHESIS
  initial begin
    dividers_are_in_range:
    assert (INPUT_DIVIDER >= 1 && INPUT_DIVIDER <= 64 && FEEDBACK_DIVIDER >= 1 && FEEDBACK_DIVIDER <= 64)
      else $fatal(1, "INPUT_DIVIDER and FEEDBACK_DIVIDER must be 1 to 64.");
  end
`endif
endmodule
