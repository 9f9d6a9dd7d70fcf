// Carries a valid flag beside a pipeline of STAGES registers.
module wf_valid_delay #(
    parameter int STAGES = 1
) (
    input  logic clk,
    input  logic rst_n,
    input  logic en,
    input  logic in_valid,
    output logic out_valid
);
  if (STAGES == 0) begin : g_none
    wire unused = &{clk, rst_n, en};
    assign out_valid = in_valid;
  end else begin : g_stages
    logic [STAGES-1:0] valid;
    always_ff @(posedge clk) begin
      if (!rst_n) valid <= '0;
      else if (en) valid <= STAGES'({valid, in_valid});
    end
    assign out_valid = valid[STAGES-1];
  end

`ifndef SYNTHESIS
  initial begin
    stages_are_not_negative: assert (STAGES >= 0)
      else $fatal(1, "STAGES must not be negative.");
  end
`endif
endmodule
