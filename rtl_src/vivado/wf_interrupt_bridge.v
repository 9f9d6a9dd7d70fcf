// Carries the shell's interrupt, a level on the core's clock, to XDMA's user interrupt.
// XDMA wants a request held until it has acknowledged it and the host has cleared the cause.
module wf_interrupt_bridge (
    (* X_INTERFACE_INFO = "xilinx.com:signal:clock:1.0 aclk CLK" *)
    (* X_INTERFACE_PARAMETER = "ASSOCIATED_RESET aresetn" *)
    input  wire aclk,
    (* X_INTERFACE_INFO = "xilinx.com:signal:reset:1.0 aresetn RST" *)
    (* X_INTERFACE_PARAMETER = "POLARITY ACTIVE_LOW" *)
    input  wire aresetn,
    input  wire level,        // straight from a flip-flop, on any clock
    output reg  request,
    input  wire acknowledge
);
  (* ASYNC_REG = "TRUE" *) reg unsettled;  // crossings.xdc finds it by this name
  (* ASYNC_REG = "TRUE" *) reg settled;
  reg awaiting_acknowledge;

  always @(posedge aclk) begin
    unsettled <= level;
    settled   <= unsettled;
    if (!aresetn) begin
      request <= 1'b0;
      awaiting_acknowledge <= 1'b0;
    end else if (awaiting_acknowledge) begin
      awaiting_acknowledge <= !acknowledge;
    end else begin
      request <= settled;
      awaiting_acknowledge <= settled && !request;
    end
  end

`ifndef SYNTHESIS
`ifndef FORMAL
  // Plain Verilog has no assert, so the block's name is the label.
  always @(posedge aclk) if (aresetn && awaiting_acknowledge && !request) begin : request_is_held
    $display("Assertion failed in %m: request must stay high until acknowledge.");
    $stop;
  end
`endif
`endif
endmodule
