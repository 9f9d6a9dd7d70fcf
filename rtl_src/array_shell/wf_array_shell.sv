// The array with its AXI-Lite registers and a whole AXI4 master; docs/registers.md describes them.
// A batch is a run of the program for each image. Before it, a program that has not been checked
// is read from memory, and nothing runs unless it has the CRC that the host has named.
module wf_array_shell #(
    parameter int WORD_BITS = 32
) (
    input  logic ap_clk,
    input  logic ap_rst_n,
    output logic irq,
    input  logic memory_uncalibrated,

    input  logic [16:0] awaddr,
    input  logic        awvalid,
    output logic        awready,
    input  logic [31:0] wdata,
    input  logic [ 3:0] wstrb,
    input  logic        wvalid,
    output logic        wready,
    output logic [ 1:0] bresp,
    output logic        bvalid,
    input  logic        bready,
    input  logic [16:0] araddr,
    input  logic        arvalid,
    output logic        arready,
    output logic [31:0] rdata,
    output logic [ 1:0] rresp,
    output logic        rvalid,
    input  logic        rready,

    output logic                   m_axi_awid,
    output logic [           31:0] m_axi_awaddr,
    output logic [            7:0] m_axi_awlen,
    output logic [            2:0] m_axi_awsize,
    output logic [            1:0] m_axi_awburst,
    output logic [            3:0] m_axi_awcache,
    output logic [            2:0] m_axi_awprot,
    output logic                   m_axi_awvalid,
    input  logic                   m_axi_awready,
    output logic [  WORD_BITS-1:0] m_axi_wdata,
    output logic [WORD_BITS/8-1:0] m_axi_wstrb,
    output logic                   m_axi_wlast,
    output logic                   m_axi_wvalid,
    input  logic                   m_axi_wready,
    input  logic                   m_axi_bid,
    input  logic [            1:0] m_axi_bresp,
    input  logic                   m_axi_bvalid,
    output logic                   m_axi_bready,
    output logic                   m_axi_arid,
    output logic [           31:0] m_axi_araddr,
    output logic [            7:0] m_axi_arlen,
    output logic [            2:0] m_axi_arsize,
    output logic [            1:0] m_axi_arburst,
    output logic [            3:0] m_axi_arcache,
    output logic [            2:0] m_axi_arprot,
    output logic                   m_axi_arvalid,
    input  logic                   m_axi_arready,
    input  logic                   m_axi_rid,
    input  logic [  WORD_BITS-1:0] m_axi_rdata,
    input  logic [            1:0] m_axi_rresp,
    input  logic                   m_axi_rlast,
    input  logic                   m_axi_rvalid,
    output logic                   m_axi_rready
);
  localparam int BYTE_BITS = $clog2(WORD_BITS / 8);
  // Incrementing bursts of whole words, which an interconnect may buffer and reshape.
  localparam logic [12:0] KIND = {1'b0, 3'(BYTE_BITS), 2'b01, 4'b0011, 3'b000};

  assign {m_axi_awid, m_axi_awsize, m_axi_awburst, m_axi_awcache, m_axi_awprot} = KIND;
  assign {m_axi_arid, m_axi_arsize, m_axi_arburst, m_axi_arcache, m_axi_arprot} = KIND;
  assign m_axi_wstrb = '1;
  assign {bresp, rresp} = '0;

  wire clk = ap_clk;
  wire rst_n = ap_rst_n;
  logic start, finished, reset_request, resetting, checked, program_changed, unused_write;
  logic [31:0] batch_size, images_done, errors, common_rdata, own_rdata;
  logic [63:0] image_address, result_address, cycles;
  logic [31:0] program_address, instruction_words, program_words, program_crc;
  logic [31:0] image_stride, result_stride, image, result;
  logic check, checking, sound, check_error, launch, busy, read_error, write_error, unused_multiplying;
  logic [23:0] stored, words_checked;

  // Each of the two gives 0 at the other's offsets.
  assign rdata = common_rdata | own_rdata;

  wf_shell_registers common (
      .clk, .rst_n, .awaddr, .awvalid, .awready, .wdata, .wstrb, .wvalid, .wready, .bvalid, .bready,
      .araddr, .arvalid, .arready, .rdata(common_rdata), .rvalid, .rready, .irq,
      .start, .reset_request, .batch_size, .image_address, .result_address, .finished, .resetting,
      .class_found(1'b0), .class_index(32'd0), .images_done, .cycles, .errors, .memory_uncalibrated,
      .weights_write(unused_write), .weights_busy(1'b0), .weights_missing(!checked),
      .weights_identity(128'd0)
  );
  wf_array_registers own (
      .clk, .rst_n, .write(awready && !start && !resetting), .awaddr, .wdata, .wstrb,
      .read(arvalid && arready), .araddr, .rdata(own_rdata),
      .program_address, .instruction_words, .program_words, .program_crc, .program_changed,
      .image_stride, .result_stride, .progress(checking ? words_checked : stored)
  );
  wf_array_batch #(.BYTE_BITS(BYTE_BITS)) batch (
      .clk, .rst_n, .start, .finished, .reset_request, .resetting, .batch_size, .image_address,
      .result_address, .image_stride, .result_stride, .program_address, .instruction_words,
      .program_words, .program_changed, .checked, .images_done, .cycles, .errors,
      .check, .checking, .sound, .check_error, .launch, .image, .result, .busy, .read_error,
      .write_error
  );

  // The check and the core never work at once, so they share the read channels.
  logic [31:0] check_araddr, core_araddr;
  logic [7:0] check_arlen, core_arlen;
  logic check_arvalid, core_arvalid, check_rready, core_rready;
  assign {m_axi_araddr, m_axi_arlen} = checking ? {check_araddr, check_arlen} : {core_araddr, core_arlen};
  assign m_axi_arvalid = check_arvalid || core_arvalid;
  assign m_axi_rready = check_rready || core_rready;

  wf_array_check #(.WORD_BITS(WORD_BITS)) program_check (
      .clk, .rst_n, .start(check), .cancel(resetting), .address(program_address),
      .words(program_words), .crc(program_crc), .busy(checking), .sound, .error(check_error),
      .progress(words_checked), .araddr(check_araddr), .arlen(check_arlen), .arvalid(check_arvalid),
      .arready(m_axi_arready), .rdata(m_axi_rdata), .rresp(m_axi_rresp), .rlast(m_axi_rlast),
      .rvalid(m_axi_rvalid && checking), .rready(check_rready)
  );
  wf_core core (
      .ap_clk, .ap_rst_n, .start(launch), .cancel(resetting), .program_address,
      .program_words(instruction_words[23:0]), .image_address(image), .result_address(result),
      .busy, .read_error, .write_error, .progress(stored), .multiplying(unused_multiplying),
      .m_axi_araddr(core_araddr), .m_axi_arlen(core_arlen), .m_axi_arvalid(core_arvalid),
      .m_axi_arready, .m_axi_rdata, .m_axi_rresp, .m_axi_rlast,
      .m_axi_rvalid(m_axi_rvalid && !checking), .m_axi_rready(core_rready),
      .m_axi_awaddr, .m_axi_awlen, .m_axi_awvalid, .m_axi_awready, .m_axi_wdata, .m_axi_wlast,
      .m_axi_wvalid, .m_axi_wready, .m_axi_bresp, .m_axi_bvalid, .m_axi_bready
  );

  wire unused = &{m_axi_bid, m_axi_rid};
`ifndef SYNTHESIS
  always @(posedge clk) if (rst_n) begin
    one_reader_at_a_time: assert (!(checking && busy))
      else $error("The check and the core must not work at once.");
    if ($past(rst_n && m_axi_arvalid && !m_axi_arready)) begin
      request_is_held: assert (m_axi_arvalid && $stable({m_axi_araddr, m_axi_arlen}))
        else $error("A read request must be held until m_axi_arready.");
    end
  end
`endif
endmodule
