// The write half of the memory port, and the way back into the map RAM. A burst starts only once
// all of its words are here. Under `halt` it finishes the bursts that it has begun, and no others.
module wf_array_writer #(
    parameter int WORD_BITS = 32,
    localparam int BYTE_BITS = $clog2(WORD_BITS / 8),
    localparam int ADDRESS_BITS = 32 - BYTE_BITS
) (
    input  logic                    clk,
    input  logic                    rst_n,
    input  logic                    halt,
    output logic                    idle,
    output logic                    failed,
    // The drain gives at most WRITE_WORDS more words than have been `taken`.
    input  logic                    give,
    input  logic [   WORD_BITS-1:0] word,
    input  logic [ADDRESS_BITS-1:0] address,
    input  logic                    to_chip,
    input  logic                    ends_run,    // the next word does not lie behind this one
    input  logic                    ends_drain,
    output logic                    taken,
    output logic                    stored,
    input  logic                    map_is_free,
    output logic                    map_write,
    output logic [            15:0] map_address,

    output logic [         31:0] m_axi_awaddr,
    output logic [          7:0] m_axi_awlen,
    output logic                 m_axi_awvalid,
    input  logic                 m_axi_awready,
    output logic [WORD_BITS-1:0] m_axi_wdata,    // also for the map RAM
    output logic                 m_axi_wlast,
    output logic                 m_axi_wvalid,
    input  logic                 m_axi_wready,
    input  logic [          1:0] m_axi_bresp,
    input  logic                 m_axi_bvalid,
    output logic                 m_axi_bready
);
  localparam int DEPTH = wf_array_pkg::WRITE_WORDS;

  logic [3:0] gathered, last_beat, beat;
  logic [ADDRESS_BITS-1:0] first;
  logic word_room, burst_room, reply_room, has_word, has_burst, has_reply;
  logic chip, final_burst, reply_chip, reply_final, begun, address_sent, words_sent;
  logic [6:0] open_bursts;

  wire closes = give && (ends_run || address[3:0] == 4'hf);
  wire going = has_burst && reply_room && (begun || !halt);
  wire address_done = chip || address_sent || m_axi_awready;
  wire words_done = words_sent || (taken && m_axi_wlast);
  wire finishes = going && address_done && words_done;
  wire replied = has_reply && (reply_chip || m_axi_bvalid);

  assign m_axi_awaddr  = {first, BYTE_BITS'(0)};
  assign m_axi_awlen   = 8'(last_beat);
  assign m_axi_awvalid = going && !chip && !address_sent;
  assign m_axi_wvalid  = going && !chip && !words_sent;
  assign m_axi_wlast   = beat == last_beat;
  assign m_axi_bready  = has_reply && !reply_chip;
  assign map_write     = going && chip && map_is_free;
  assign map_address   = {first[15:4], first[3:0] + beat};
  assign taken         = map_write || (m_axi_wvalid && m_axi_wready);
  assign idle          = !begun && open_bursts == '0;
  assign failed        = m_axi_bvalid && m_axi_bready && m_axi_bresp[1];

  wf_fifo #(.WIDTH(WORD_BITS), .DEPTH(DEPTH)) words (
      .ap_clk(clk), .ap_rst_n(rst_n), .in0_tdata(word), .in0_tvalid(give), .in0_tready(word_room),
      .out0_tdata(m_axi_wdata), .out0_tvalid(has_word), .out0_tready(taken)
  );
  wf_fifo #(.WIDTH(ADDRESS_BITS + 6), .DEPTH(DEPTH)) bursts (
      .ap_clk(clk), .ap_rst_n(rst_n),
      .in0_tdata({address[ADDRESS_BITS-1:4], address[3:0] - gathered, gathered, to_chip, ends_drain}),
      .in0_tvalid(closes), .in0_tready(burst_room),
      .out0_tdata({first, last_beat, chip, final_burst}), .out0_tvalid(has_burst),
      .out0_tready(finishes)
  );
  wf_fifo #(.WIDTH(2), .DEPTH(DEPTH)) replies (
      .ap_clk(clk), .ap_rst_n(rst_n),
      .in0_tdata({chip, final_burst}), .in0_tvalid(finishes), .in0_tready(reply_room),
      .out0_tdata({reply_chip, reply_final}), .out0_tvalid(has_reply), .out0_tready(replied)
  );

  always_ff @(posedge clk) begin
    if (!rst_n || closes) gathered <= '0;
    else if (give) gathered <= gathered + 1'b1;
    if (!rst_n || finishes) begin
      {begun, address_sent, words_sent, beat} <= '0;
    end else if (going) begin
      {begun, address_sent, words_sent} <= {1'b1, address_done, words_done};
      if (taken) beat <= beat + 1'b1;
    end
    open_bursts <= rst_n ? open_bursts + 7'(finishes) - 7'(replied) : '0;
    stored      <= replied && reply_final;
  end

  wire unused = &{word_room, burst_room, has_word, m_axi_bresp[0]};
`ifndef SYNTHESIS
  always @(posedge clk) if (rst_n) begin
    if (give) begin
      never_overflows: assert (word_room && burst_room) else $error("The write FIFO is full.");
    end
    if (taken) begin
      burst_is_whole: assert (has_word) else $error("A burst began before its words were here.");
    end
    if ($past(rst_n && m_axi_awvalid && !m_axi_awready)) begin
      request_is_held: assert (m_axi_awvalid && $stable(m_axi_awaddr) && $stable(m_axi_awlen))
        else $error("A write request must be held until m_axi_awready.");
    end
    if ($past(rst_n && m_axi_wvalid && !m_axi_wready)) begin
      data_is_held: assert (m_axi_wvalid && $stable(m_axi_wdata) && $stable(m_axi_wlast))
        else $error("Write data must be held until m_axi_wready.");
    end
  end
`endif
endmodule
