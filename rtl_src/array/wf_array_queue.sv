// One unit's instructions. The oldest is `due` once the counters have reached its waits.
module wf_array_queue (
    input  logic         clk,
    input  logic         rst_n,
    input  logic [ 95:0] counters,
    input  logic [511:0] given,
    input  logic         push,
    output logic         room,
    output logic [511:0] head,
    output logic         due,
    input  logic         pop
);
  logic occupied, met;

  wf_fifo #(.WIDTH(512), .DEPTH(wf_array_pkg::QUEUE_DEPTH)) fifo (
      .ap_clk(clk), .ap_rst_n(rst_n), .in0_tdata(given), .in0_tvalid(push), .in0_tready(room),
      .out0_tdata(head), .out0_tvalid(occupied), .out0_tready(pop)
  );
  wf_array_waits gate (.counters, .waits(head[508:413]), .met);

  always_ff @(posedge clk) due <= rst_n && occupied && met && !pop;

`ifndef SYNTHESIS
  always @(posedge clk) if (rst_n && pop) begin
    only_due_ones_leave: assert (due)
      else $error("An instruction must not leave before its waits are met.");
  end
`endif
endmodule
