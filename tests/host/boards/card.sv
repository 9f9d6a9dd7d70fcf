// The shell and the core as a block design joins them: with memory, or with `STREAM a DMA.
module board (
    input logic ap_clk, ap_rst_n,
    input logic [16:0] s_axi_control_awaddr, s_axi_control_araddr,
    input logic [31:0] s_axi_control_wdata,
    input logic s_axi_control_awvalid, s_axi_control_wvalid, s_axi_control_arvalid,
    output logic s_axi_control_awready, s_axi_control_bvalid,
    output logic s_axi_control_arready, s_axi_control_rvalid,
    output logic [31:0] s_axi_control_rdata,
`ifdef STREAM
    input logic [`BUS_BITS-1:0] s_axis_tdata,
    input logic s_axis_tlast, s_axis_tvalid, m_axis_tready,
    output logic [`BUS_BITS-1:0] m_axis_tdata,
    output logic m_axis_tlast, m_axis_tvalid, s_axis_tready
`else
    input logic memory_calibrated,
    output logic [63:0] m_axi_gmem_araddr, m_axi_gmem_awaddr,
    output logic [7:0] m_axi_gmem_arlen,
    output logic [`BUS_BITS-1:0] m_axi_gmem_wdata,
    output logic m_axi_gmem_arvalid, m_axi_gmem_rready, m_axi_gmem_awvalid, m_axi_gmem_wvalid,
    output logic m_axi_gmem_wlast, m_axi_gmem_bready,
    input logic [`BUS_BITS-1:0] m_axi_gmem_rdata,
    input logic [1:0] m_axi_gmem_rresp,
    input logic m_axi_gmem_arready, m_axi_gmem_rvalid, m_axi_gmem_rlast,
    input logic m_axi_gmem_awready, m_axi_gmem_wready, m_axi_gmem_bvalid
`endif
);
  logic [`IN_BITS-1:0] to_core_tdata;
  logic [`OUT_BITS-1:0] from_core_tdata;
  logic core_rst_n, to_core_tvalid, to_core_tready, from_core_tvalid, from_core_tready;

  logic [7:0] weights_tdata;
  logic weights_tvalid, weights_tready;

  wire [3:0] s_axi_control_wstrb = '1;
  wire s_axi_control_bready = 1'b1, s_axi_control_rready = 1'b1;
  wire s_axi_control_wready, interrupt;
  wire [1:0] s_axi_control_bresp, s_axi_control_rresp;

`ifdef STREAM
  wf_shell_stream_top shell (.s_axis_tkeep('1), .m_axis_tkeep(), .*);
`else
  wf_shell_ddr_top shell (
      .m_axi_gmem_awid(), .m_axi_gmem_awlen(), .m_axi_gmem_awsize(), .m_axi_gmem_awburst(),
      .m_axi_gmem_awcache(), .m_axi_gmem_awprot(), .m_axi_gmem_wstrb(),
      .m_axi_gmem_bid('0), .m_axi_gmem_bresp('0),
      .m_axi_gmem_arid(), .m_axi_gmem_arsize(), .m_axi_gmem_arburst(), .m_axi_gmem_arcache(),
      .m_axi_gmem_arprot(), .m_axi_gmem_rid('0), .*
  );
`endif

  wf_core core (
      .ap_clk, .ap_rst_n(core_rst_n),
      .in0_tdata(to_core_tdata), .in0_tvalid(to_core_tvalid), .in0_tready(to_core_tready),
      .out0_tdata(from_core_tdata), .out0_tvalid(from_core_tvalid), .out0_tready(from_core_tready),
      .*
  );
endmodule
