// STAGES registers in a row, with no enable and no reset, so that they can be shift-register LUTs.
module wf_array_delay #(
    parameter int WIDTH  = 8,
    parameter int STAGES = 1
) (
    input  logic             clk,
    input  logic [WIDTH-1:0] in_data,
    output logic [WIDTH-1:0] out_data
);
  for (genvar stage = 0; stage < STAGES; stage++) begin : g_stage
    logic [WIDTH-1:0] value;
    if (stage == 0) begin : g_first
      always_ff @(posedge clk) value <= in_data;
    end else begin : g_next
      always_ff @(posedge clk) value <= g_stage[stage-1].value;
    end
  end
  assign out_data = g_stage[STAGES-1].value;

`ifndef SYNTHESIS
  initial begin
    sizes_are_positive: assert (WIDTH >= 1 && STAGES >= 1)
      else $fatal(1, "WIDTH and STAGES must be at least 1.");
  end
`endif
endmodule
