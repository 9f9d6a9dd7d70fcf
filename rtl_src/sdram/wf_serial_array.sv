// The array behind a serial link. The link's streams reach the registers of the array's shell, and
// the SDRAM, which the host shares with the array.
module wf_serial_array #(
    parameter int WORD_BITS = 32,
    parameter int ADDRESS_BITS = 24  // of the chip, in cells of 16 bits
) (
    input logic clk,
    input logic rst_n,  // long enough for LiteDRAM to finish the commands that it holds

    input  logic [31:0] to_core_tdata,
    input  logic        to_core_tvalid,
    output logic        to_core_tready,
    output logic [31:0] from_core_tdata,
    output logic        from_core_tvalid,
    input  logic        from_core_tready,

    input  logic                    initialised,
    output logic [ADDRESS_BITS-1:0] cmd_address,
    output logic                    cmd_writes,
    output logic                    cmd_valid,
    input  logic                    cmd_ready,
    output logic [            15:0] write_data,
    output logic                    write_enable,
    input  logic                    write_taken,
    input  logic [            15:0] read_data,
    input  logic                    read_valid
);
  logic [31:0] address, wdata, rdata, host_rdata, m_axi_araddr, m_axi_awaddr;
  logic [WORD_BITS-1:0] m_axi_rdata, m_axi_wdata;
  logic [7:0] m_axi_arlen, m_axi_awlen;
  logic [1:0] m_axi_rresp, m_axi_bresp;
  logic writes, awvalid, awready, wvalid, wready, bvalid, arvalid, arready, rvalid;
  logic host_valid, host_ready, host_done;
  logic m_axi_arvalid, m_axi_arready, m_axi_rlast, m_axi_rvalid, m_axi_rready;
  logic m_axi_awvalid, m_axi_awready, m_axi_wvalid, m_axi_wready, m_axi_bvalid, m_axi_bready;

  wf_stream_master host (
      .in_data(to_core_tdata), .in_valid(to_core_tvalid), .in_ready(to_core_tready),
      .out_data(from_core_tdata), .out_valid(from_core_tvalid), .out_ready(from_core_tready),
      .*
  );

  /* verilator lint_off PINCONNECTEMPTY */
  wf_array_shell #(.WORD_BITS(WORD_BITS)) shell (
      .ap_clk(clk), .ap_rst_n(rst_n), .irq(), .memory_uncalibrated(!initialised),
      .awaddr(address[16:0]), .wstrb(4'hf), .bresp(), .bready(1'b1),
      .araddr(address[16:0]), .rresp(), .rready(1'b1),
      .m_axi_awid(), .m_axi_awsize(), .m_axi_awburst(), .m_axi_awcache(), .m_axi_awprot(),
      .m_axi_arid(), .m_axi_arsize(), .m_axi_arburst(), .m_axi_arcache(), .m_axi_arprot(),
      .m_axi_wstrb(), .m_axi_wlast(), .m_axi_bid(1'b0), .m_axi_rid(1'b0),
      .*
  );
  /* verilator lint_on PINCONNECTEMPTY */

  wf_sdram_port #(.WORD_BITS(WORD_BITS), .ADDRESS_BITS(ADDRESS_BITS)) port (
      .host_address(address), .host_writes(writes), .host_wdata(wdata),
      .*
  );

`ifndef SYNTHESIS
  always @(posedge clk) if (rst_n && cmd_valid && cmd_ready) begin
    chip_is_initialised: assert (initialised)
      else $error("No command may be taken before the chip is initialised.");
  end
`endif
endmodule
