// One of the numbers that stay on the bus of wf_load. They have 24 bits each, and the lowest has the
// PLACE 0. Without a bus it is 0: the user then takes a constant of its own, which synthesis can fold
// without looking into another module.
module wf_setting #(
    parameter int BITS = 8,
    parameter int LOAD_BITS = 1,
    parameter int PLACE = 0
) (
    input  logic [LOAD_BITS-1:0] load,
    output logic [     BITS-1:0] value
);
  wire unused = &{load, PLACE == 0};

  if (LOAD_BITS == 1) begin : g_fixed
    assign value = '0;
  end else begin : g_loaded
    assign value = load[32+24*PLACE+:BITS];
  end

`ifndef SYNTHESIS
  initial begin
    setting_is_on_the_bus: assert (LOAD_BITS == 1 || (BITS <= 24 && LOAD_BITS >= 56 + 24 * PLACE))
      else $fatal(1, "A loaded setting has at most 24 BITS, and its PLACE must lie within LOAD_BITS.");
  end
`endif
endmodule
