// Shares LiteDRAM's native port between the array's AXI4 bursts and the host's single words.
// It serves whole requests in turn, the host's first, as one command for every 16 bits. LiteDRAM
// keeps commands in order, so a write is answered as soon as its last one is given.
// A request beyond the chip gets an error response, and writes nothing.
module wf_sdram_port #(
    parameter int WORD_BITS = 32,
    parameter int ADDRESS_BITS = 24  // of the chip, in cells of 16 bits
) (
    input logic clk,
    input logic rst_n,

    input  logic [         31:0] m_axi_araddr,
    input  logic [          7:0] m_axi_arlen,
    input  logic                 m_axi_arvalid,
    output logic                 m_axi_arready,
    output logic [WORD_BITS-1:0] m_axi_rdata,
    output logic [          1:0] m_axi_rresp,
    output logic                 m_axi_rlast,
    output logic                 m_axi_rvalid,
    input  logic                 m_axi_rready,
    input  logic [         31:0] m_axi_awaddr,
    input  logic [          7:0] m_axi_awlen,
    input  logic                 m_axi_awvalid,
    output logic                 m_axi_awready,
    input  logic [WORD_BITS-1:0] m_axi_wdata,
    input  logic                 m_axi_wvalid,
    output logic                 m_axi_wready,
    output logic [          1:0] m_axi_bresp,
    output logic                 m_axi_bvalid,
    input  logic                 m_axi_bready,

    // The host holds `address`, `writes` and `wdata` until `done`.
    input  logic [31:0] host_address,
    input  logic        host_writes,
    input  logic [31:0] host_wdata,
    input  logic        host_valid,
    output logic        host_ready,
    output logic        host_done,
    output logic [31:0] host_rdata,

    // LiteDRAM waits neither for data to write nor for room for what it has read.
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
  localparam int PART_BITS = $clog2(WORD_BITS / 16), LEFT_BITS = 8 + PART_BITS;
  localparam int OPEN_COMMANDS = 32;  // more than LiteDRAM's queue and delay hold

  // A request waits in the `next_` registers while the one before it is served.
  logic [31:0] next_address;
  logic [LEFT_BITS-1:0] next_left, left;  // commands, less one
  logic waiting, next_host, next_writes, serving, host, outside;
  logic tag_room, write_room, read_room, has_tag, has_write, has_read;
  logic [PART_BITS-1:0] part;

  wire last = left == '0;
  wire ends_word = last || &part;
  wire issued = cmd_valid && cmd_ready;
  wire advances = waiting && (!serving || (issued && last));
  wire array_writes = cmd_writes && !host;
  wire [WORD_BITS-1:0] given = host ? WORD_BITS'(host_wdata) : m_axi_wdata;

  assign host_ready = !waiting;
  assign m_axi_awready = host_ready && !host_valid;
  assign m_axi_arready = m_axi_awready && !m_axi_awvalid;
  assign m_axi_wready = issued && array_writes && ends_word;
  assign cmd_valid = serving && tag_room && write_room &&
      (!array_writes || (m_axi_wvalid && !m_axi_bvalid));

  always_ff @(posedge clk) begin
    if (!waiting) begin
      waiting <= host_valid || m_axi_awvalid || m_axi_arvalid;
      next_host <= host_valid;
      next_writes <= host_valid ? host_writes : m_axi_awvalid;
      next_address <= host_valid ? host_address : m_axi_awvalid ? m_axi_awaddr : m_axi_araddr;
      next_left <= host_valid ? 1 : {m_axi_awvalid ? m_axi_awlen : m_axi_arlen, {PART_BITS{1'b1}}};
    end
    if (issued) begin
      cmd_address <= cmd_address + 1'b1;
      left <= left - 1'b1;
      part <= part + 1'b1;
      serving <= !last;
    end
    if (advances) begin
      {waiting, serving, part} <= {2'b01, PART_BITS'(0)};
      {cmd_address, cmd_writes} <= {next_address[ADDRESS_BITS:1], next_writes};
      {left, host, outside} <= {next_left, next_host, next_address[31:ADDRESS_BITS+1] != '0};
    end
    if (m_axi_bready) m_axi_bvalid <= 1'b0;
    if (issued && array_writes && last) {m_axi_bvalid, m_axi_bresp} <= {1'b1, outside, 1'b0};
    if (!rst_n) {waiting, serving, m_axi_bvalid} <= '0;
  end

  logic [15:0] arrived;
  logic for_host, was_outside, was_last, ended_word;
  wire gathers = has_read && (!m_axi_rvalid || m_axi_rready);

  wf_fifo #(.WIDTH(17), .DEPTH(OPEN_COMMANDS)) writes (
      .ap_clk(clk), .ap_rst_n(rst_n),
      .in0_tdata({!outside, given[16*part+:16]}), .in0_tvalid(issued && cmd_writes),
      .in0_tready(write_room),
      .out0_tdata({write_enable, write_data}), .out0_tvalid(has_write), .out0_tready(write_taken)
  );
  // A tag stays until its data has left `reads`, which therefore always has room.
  wf_fifo #(.WIDTH(4), .DEPTH(OPEN_COMMANDS - 1)) tags (
      .ap_clk(clk), .ap_rst_n(rst_n),
      .in0_tdata({host, outside, last, ends_word}), .in0_tvalid(issued && !cmd_writes),
      .in0_tready(tag_room), .out0_tdata({for_host, was_outside, was_last, ended_word}),
      .out0_tvalid(has_tag), .out0_tready(gathers)
  );
  wf_fifo #(.WIDTH(16), .DEPTH(OPEN_COMMANDS)) reads (
      .ap_clk(clk), .ap_rst_n(rst_n),
      .in0_tdata(read_data), .in0_tvalid(read_valid), .in0_tready(read_room),
      .out0_tdata(arrived), .out0_tvalid(has_read), .out0_tready(gathers)
  );

  assign host_rdata = m_axi_rdata[WORD_BITS-1-:32];

  always_ff @(posedge clk) begin
    if (m_axi_rready) m_axi_rvalid <= 1'b0;
    if (gathers) begin
      m_axi_rdata <= {arrived, m_axi_rdata[WORD_BITS-1:16]};
      {m_axi_rvalid, m_axi_rlast} <= {ended_word && !for_host, was_last};
      m_axi_rresp <= {was_outside, 1'b0};
    end
    host_done <= (gathers && for_host && was_last) || (issued && host && cmd_writes && last);
    if (!rst_n) {m_axi_rvalid, host_done} <= '0;
  end

  wire unused = &{next_address[0], read_room, has_tag, has_write};
`ifndef SYNTHESIS
  initial begin
    word_is_32_or_64_bits: assert (WORD_BITS == 32 || WORD_BITS == 64)
      else $fatal(1, "WORD_BITS must be 32 or 64.");
  end

  always @(posedge clk) if (rst_n) begin
    if ($past(rst_n && m_axi_rvalid && !m_axi_rready)) begin
      read_data_is_held: assert (m_axi_rvalid && $stable(m_axi_rdata))
        else $error("Read data must be held until m_axi_rready.");
    end
    if (write_taken) begin
      write_data_is_there: assert (has_write) else $error("LiteDRAM took data that was not there.");
    end
    if (read_valid) begin
      read_data_has_a_place: assert (read_room && has_tag)
        else $error("LiteDRAM gave data that was not asked for.");
    end
  end
`endif
endmodule
