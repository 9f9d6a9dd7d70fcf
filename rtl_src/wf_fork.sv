// Copies a stream to WAYS consumers. Each takes a beat when it can, and the last frees it.
module wf_fork #(
    parameter int WIDTH = 8,
    parameter int WAYS = 2
) (
    input  logic                  ap_clk,
    input  logic                  ap_rst_n,
    input  logic [     WIDTH-1:0] in0_tdata,
    input  logic                  in0_tvalid,
    output logic                  in0_tready,
    output logic [WAYS*WIDTH-1:0] out0_tdata,
    output logic [      WAYS-1:0] out0_tvalid,
    input  logic [      WAYS-1:0] out0_tready
);
  logic [WAYS-1:0] taken;

  assign out0_tdata  = {WAYS{in0_tdata}};
  assign out0_tvalid = in0_tvalid ? ~taken : '0;
  assign in0_tready  = &(taken | out0_tready);

  always_ff @(posedge ap_clk) begin
    if (!ap_rst_n || (in0_tvalid && in0_tready)) taken <= '0;
    else if (in0_tvalid) taken <= taken | out0_tready;
  end

`ifndef SYNTHESIS
  initial begin
    sizes_are_positive: assert (WIDTH >= 1 && WAYS >= 1)
      else $fatal(1, "WIDTH and WAYS must be at least 1.");
  end

  always @(posedge ap_clk) if (ap_rst_n) begin
    if ($past(ap_rst_n && in0_tvalid && !in0_tready)) begin
      input_is_held: assert (in0_tvalid && $stable(in0_tdata))
        else $error("in0_tvalid and in0_tdata must be held until in0_tready.");
    end
    if ($past(ap_rst_n)) begin
      outputs_are_held: assert (($past(out0_tvalid & ~out0_tready) & ~out0_tvalid) == '0)
        else $error("Each bit of out0_tvalid must stay high until its bit of out0_tready.");
    end
  end
`endif
endmodule
