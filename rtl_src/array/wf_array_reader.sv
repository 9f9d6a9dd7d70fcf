// The read half of the memory port. It fetches the program, and carries out its reads.
// A burst is asked for only once there is room for it, so the data channel never waits.
// Under `halt` it asks for nothing more, and takes what is still on its way.
module wf_array_reader #(
    parameter int WORD_BITS = 32,
    parameter int WEIGHT_WORDS = 64,
    localparam int BYTE_BITS = $clog2(WORD_BITS / 8),
    localparam int ADDRESS_BITS = 32 - BYTE_BITS
) (
    input  logic                    clk,
    input  logic                    rst_n,
    input  logic                    begin_run,
    input  logic                    halt,
    output logic                    idle,
    output logic                    failed,
    input  logic [ADDRESS_BITS-1:0] program_base,
    input  logic [            23:0] program_words,
    input  logic [ADDRESS_BITS-1:0] data_base,
    input  logic [ADDRESS_BITS-1:0] image_base,
    input  logic [ADDRESS_BITS-1:0] result_base,
    input  logic [           511:0] head,
    input  logic                    due,
    output logic                    pop,
    // By target: a word has left its FIFO; `word` is for it.
    input  logic [             3:1] taken,
    output logic [             3:0] deliver,
    output logic [   WORD_BITS-1:0] word,
    output logic [            15:0] map_address,
    output logic                    loaded,

    output logic [         31:0] m_axi_araddr,
    output logic [          7:0] m_axi_arlen,
    output logic                 m_axi_arvalid,
    input  logic                 m_axi_arready,
    input  logic [WORD_BITS-1:0] m_axi_rdata,
    input  logic [          1:0] m_axi_rresp,
    input  logic                 m_axi_rlast,
    input  logic                 m_axi_rvalid,
    output logic                 m_axi_rready
);
  localparam int OPEN_BURSTS = 32;

  wf_array_pkg::read_t read;
  assign read = head;

  logic fetching, loading, last_load, unused_last, tag_room, ends_read;
  logic [ADDRESS_BITS-1:0] fetch_address, load_address;
  logic [4:0] fetch_length, load_length;
  logic [1:0] tag_target;
  logic [15:0] to, tag_to;
  logic [3:0] room, beat;
  logic [5:0] open_bursts;

  wire free = (!m_axi_arvalid || m_axi_arready) && tag_room && !halt;
  wire fetch = free && fetching && room[wf_array_pkg::TO_DISPATCH];
  wire load = free && loading && room[read.target] && !fetch;
  wire [1:0] target = fetch ? wf_array_pkg::TO_DISPATCH : read.target;
  wire [4:0] length = fetch ? fetch_length : load_length;
  wire arrives = m_axi_rvalid && m_axi_rready;
  wire [ADDRESS_BITS-1:0] base = read.space == wf_array_pkg::SPACE_DATA ? data_base :
      read.space == wf_array_pkg::SPACE_IMAGE ? image_base : result_base;
  wire starts = due && !loading;

  assign pop  = load && last_load;
  assign idle = open_bursts == '0;

  wf_array_bursts #(.ADDRESS_BITS(ADDRESS_BITS)) fetches (
      .clk, .rst_n(rst_n && (begin_run || !halt)), .start(begin_run), .first(program_base),
      .words(program_words), .step(fetch), .active(fetching), .address(fetch_address),
      .length(fetch_length), .last(unused_last)
  );
  wf_array_bursts #(.ADDRESS_BITS(ADDRESS_BITS)) loads (
      .clk, .rst_n(rst_n && !halt), .start(starts), .first(base + ADDRESS_BITS'(read.address)),
      .words(read.words), .step(load), .active(loading), .address(load_address),
      .length(load_length), .last(last_load)
  );
  wf_fifo #(.WIDTH(19), .DEPTH(OPEN_BURSTS)) tags (
      .ap_clk(clk), .ap_rst_n(rst_n),
      .in0_tdata({target, to, pop}), .in0_tvalid(fetch || load), .in0_tready(tag_room),
      .out0_tdata({tag_target, tag_to, ends_read}), .out0_tvalid(m_axi_rready),
      .out0_tready(arrives && m_axi_rlast)
  );

  assign room[wf_array_pkg::TO_MAP] = 1'b1;
  for (genvar i = 1; i < 4; i++) begin : g_fifo
    localparam int WORDS = i == wf_array_pkg::TO_WEIGHTS ? WEIGHT_WORDS :
        i == wf_array_pkg::TO_PARAMETERS ? wf_array_pkg::PARAMETER_WORDS : wf_array_pkg::FETCH_WORDS;
    localparam int BITS = $clog2(WORDS + 1);
    logic [BITS-1:0] unclaimed;
    wire [4:0] claimed = (fetch || load) && target == i ? length : '0;
    always_ff @(posedge clk) begin
      unclaimed <= halt ? BITS'(WORDS) : unclaimed - BITS'(claimed) + BITS'(taken[i]);
    end
    assign room[i] = unclaimed[BITS-1:4] != '0;
  end

  always_ff @(posedge clk) begin
    if (starts) to <= read.to;
    else if (load) to <= to + 16'(load_length);
    if (fetch || load) begin
      m_axi_araddr <= {fetch ? fetch_address : load_address, BYTE_BITS'(0)};
      m_axi_arlen  <= 8'(length) - 8'd1;
    end
    word        <= m_axi_rdata;
    map_address <= tag_to + 16'(beat);
    if (!rst_n) begin
      m_axi_arvalid <= 1'b0;
      open_bursts   <= '0;
      beat          <= '0;
    end else begin
      m_axi_arvalid <= fetch || load || (m_axi_arvalid && !m_axi_arready);
      open_bursts   <= open_bursts + 6'(fetch || load) - 6'(arrives && m_axi_rlast);
      if (arrives) beat <= m_axi_rlast ? '0 : beat + 1'b1;
    end
    // A word that came with an error must never be taken for an instruction.
    deliver <= arrives && !m_axi_rresp[1] ? 4'd1 << tag_target : '0;
    loaded  <= arrives && m_axi_rlast && ends_read;
  end
  assign failed = arrives && m_axi_rresp[1];

  wire unused = &{read, m_axi_rresp[0]};
`ifndef SYNTHESIS
  always @(posedge clk) if (rst_n) begin
    if ($past(rst_n && m_axi_arvalid && !m_axi_arready)) begin
      request_is_held: assert (m_axi_arvalid && $stable(m_axi_araddr) && $stable(m_axi_arlen))
        else $error("A read request must be held until m_axi_arready.");
    end
    if (m_axi_rvalid) begin
      data_was_asked_for: assert (!idle) else $error("Read data came that was not asked for.");
    end
  end
`endif
endmodule
