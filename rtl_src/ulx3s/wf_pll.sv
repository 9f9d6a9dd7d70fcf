// The ECP5's PLL. One divider closes the loop and another makes the clock, so that
// clk = reference / INPUT_DIVIDER * FEEDBACK_DIVIDER / OUTPUT_DIVIDER.
module wf_pll #(
    parameter int INPUT_DIVIDER = 1,
    parameter int FEEDBACK_DIVIDER = 24,
    parameter int OUTPUT_DIVIDER = 12
) (
    input  logic reference,
    output logic clk,
    output logic late_clk,  // a quarter of a cycle behind, for an SDRAM
    output logic locked
);
  logic feedback;

  // The loop filter that Project Trellis's ecppll sets.
  (* ICP_CURRENT = "12", LPF_RESISTOR = "8", MFG_ENABLE_FILTEROPAMP = "1", MFG_GMCREF_SEL = "2" *)
  EHXPLLL #(
      .CLKI_DIV(INPUT_DIVIDER),
      .CLKFB_DIV(1),
      .FEEDBK_PATH("CLKOP"),
      .CLKOP_ENABLE("ENABLED"),
      .CLKOP_DIV(FEEDBACK_DIVIDER),
      .CLKOP_CPHASE(FEEDBACK_DIVIDER - 1),
      .CLKOS_ENABLE("ENABLED"),
      .CLKOS_DIV(OUTPUT_DIVIDER),
      .CLKOS_CPHASE(OUTPUT_DIVIDER - 1),
      // The coarse phase is in cycles of the VCO, and the fine phase in eighths of one.
      .CLKOS2_ENABLE("ENABLED"),
      .CLKOS2_DIV(OUTPUT_DIVIDER),
      .CLKOS2_CPHASE(OUTPUT_DIVIDER - 1 + OUTPUT_DIVIDER / 4),
      .CLKOS2_FPHASE(2 * OUTPUT_DIVIDER % 8)
  ) pll (
      .CLKI(reference),
      .CLKFB(feedback),
      .CLKOP(feedback),
      .CLKOS(clk),
      .CLKOS2(late_clk),
      .LOCK(locked),
      .RST(1'b0),
      .STDBY(1'b0)
  );

`ifndef SYNTHESIS
  initial begin
    dividers_are_in_range:
    assert (INPUT_DIVIDER >= 1 && FEEDBACK_DIVIDER >= 1 && OUTPUT_DIVIDER >= 1
        && INPUT_DIVIDER <= 128 && FEEDBACK_DIVIDER <= 128 && OUTPUT_DIVIDER <= 128)
      else $fatal(1, "Each divider must be 1 to 128.");
  end
`endif
endmodule
