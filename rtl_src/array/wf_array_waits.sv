// Whether each of the four counters has reached the count that an instruction waits for.
module wf_array_waits #(
    localparam int BITS = wf_array_pkg::COUNTER_BITS
) (
    input  logic [4*BITS-1:0] counters,
    input  logic [4*BITS-1:0] waits,
    output logic              met
);
  logic [3:0] reached;
  for (genvar i = 0; i < 4; i++) begin : g_counter
    assign reached[i] = counters[i*BITS+:BITS] >= waits[i*BITS+:BITS];
  end
  assign met = &reached;

`ifndef SYNTHESIS
  initial begin
    fills_its_field: assert (4 * BITS == 96) else $fatal(1, "The waits must take 96 bits.");
  end
`endif
endmodule
