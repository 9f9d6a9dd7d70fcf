// Gives each of WAYS consumers its own number of BYTES of a stream, in turn, round and round.
module wf_deal #(
    parameter int WAYS = 2,
    parameter logic [32*WAYS-1:0] BYTES = {WAYS{32'd1}}
) (
    input  logic              ap_clk,
    input  logic              ap_rst_n,
    input  logic [       7:0] in0_tdata,
    input  logic              in0_tvalid,
    output logic              in0_tready,
    output logic [WAYS*8-1:0] out0_tdata,
    output logic [  WAYS-1:0] out0_tvalid,
    input  logic [  WAYS-1:0] out0_tready
);
  function automatic int bits_for(input logic [32*WAYS-1:0] counts);
    logic [31:0] joined;
    joined = 32'd1;
    for (int way = 0; way < WAYS; way++) joined = joined | (counts[32*way+:32] - 32'd1);
    bits_for = $clog2(joined + 1);
  endfunction

  localparam int COUNT_BITS = bits_for(BYTES);

  logic [7:0] data;
  logic [COUNT_BITS-1:0] count;
  logic [WAYS-1:0] turn, last;  // a bit for each way

  for (genvar way = 0; way < WAYS; way++) begin : g_way
    assign last[way] = turn[way] && count == COUNT_BITS'(BYTES[32*way+:32] - 32'd1);
  end

  assign out0_tdata = {WAYS{data}};
  assign in0_tready = (out0_tvalid & ~out0_tready) == '0;

  always_ff @(posedge ap_clk) begin
    if (in0_tready) begin
      data <= in0_tdata;
      out0_tvalid <= in0_tvalid ? turn : '0;
      if (in0_tvalid) count <= |last ? '0 : count + 1'b1;
      if (in0_tvalid && |last) turn <= turn << 1 | turn >> (WAYS - 1);
    end
    if (!ap_rst_n) begin
      out0_tvalid <= '0;
      count <= '0;
      turn <= WAYS'(1);
    end
  end

`ifndef SYNTHESIS
  always @(posedge ap_clk) if (ap_rst_n) begin
    if ($past(ap_rst_n && in0_tvalid && !in0_tready)) begin
      input_is_held: assert (in0_tvalid && $stable(in0_tdata))
        else $error("in0_tvalid and in0_tdata must be held until in0_tready.");
    end
  end
`endif
endmodule
