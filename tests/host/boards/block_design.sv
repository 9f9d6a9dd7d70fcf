// Stands in for Vivado's block design around the serial shell.
module wf_board (
    input  logic clk_25mhz, reset_button, uart_rx,
    output logic uart_tx,
    output logic [3:0] led
);
  logic core_rst_n, to_core_tvalid, to_core_tready, from_core_tvalid, from_core_tready;
  logic [23:0] to_core_tdata;
  logic [31:0] from_core_tdata;
  wf_serial_top shell (.ap_clk(clk_25mhz), .ap_rst_n(!reset_button), .*);
  wf_core core (
      .ap_clk(clk_25mhz), .ap_rst_n(core_rst_n),
      .in0_tdata(to_core_tdata), .in0_tvalid(to_core_tvalid), .in0_tready(to_core_tready),
      .out0_tdata(from_core_tdata), .out0_tvalid(from_core_tvalid), .out0_tready(from_core_tready)
  );
endmodule
