// An array of multipliers that runs a program from memory.
//
// A pulse on `start` begins a run, and `busy` falls once its last word is in memory. The addresses
// are in bytes, are multiples of the word's size, and must be held for that long. After an error
// response or a pulse on `cancel`, it finishes its open transactions and then stops. The error flags
// stay until the next start.
//
// The port is AXI4, a word wide, with one ID and with incrementing bursts of up to 16 whole words.
module wf_array #(
    parameter int LANES = 4,
    parameter int GROUPS = 1,
    parameter int FIELD = 8,
    parameter bit TILES = 1,
    parameter int MAP_WORDS = 256,
    parameter int SUM_ROWS = 64,
    parameter int WEIGHT_WORDS = 64,
    localparam int WORD_BITS = LANES * FIELD
) (
    input  logic        ap_clk,
    input  logic        ap_rst_n,
    input  logic        start,
    input  logic        cancel,
    input  logic [31:0] program_address,
    input  logic [23:0] program_words,    // those of its instructions
    input  logic [31:0] image_address,
    input  logic [31:0] result_address,
    output logic        busy,
    output logic        read_error,
    output logic        write_error,
    output logic [23:0] progress,         // drains that are stored
    output logic        multiplying,      // the grid takes a word of the map or of weights

    output logic [         31:0] m_axi_araddr,
    output logic [          7:0] m_axi_arlen,
    output logic                 m_axi_arvalid,
    input  logic                 m_axi_arready,
    input  logic [WORD_BITS-1:0] m_axi_rdata,
    input  logic [          1:0] m_axi_rresp,
    input  logic                 m_axi_rlast,
    input  logic                 m_axi_rvalid,
    output logic                 m_axi_rready,
    output logic [         31:0] m_axi_awaddr,
    output logic [          7:0] m_axi_awlen,
    output logic                 m_axi_awvalid,
    input  logic                 m_axi_awready,
    output logic [WORD_BITS-1:0] m_axi_wdata,
    output logic                 m_axi_wlast,
    output logic                 m_axi_wvalid,
    input  logic                 m_axi_wready,
    input  logic [          1:0] m_axi_bresp,
    input  logic                 m_axi_bvalid,
    output logic                 m_axi_bready
);
  localparam int BYTE_BITS = $clog2(WORD_BITS / 8), ADDRESS_BITS = 32 - BYTE_BITS;
  localparam int MAP_BITS = $clog2(MAP_WORDS), ROW_BITS = $clog2(SUM_ROWS), SUM = FIELD == 8 ? 36 : 54;

  wire clk = ap_clk;
  wire begin_run = start && !busy;
  wire [ADDRESS_BITS-1:0] program_base = program_address[31:BYTE_BITS];
  wire [ADDRESS_BITS-1:0] image_base = image_address[31:BYTE_BITS];
  wire [ADDRESS_BITS-1:0] result_base = result_address[31:BYTE_BITS];
  logic [ADDRESS_BITS-1:0] data_base;

  // The units are in reset whenever no program runs, and the port whenever it is not busy.
  logic rst_n, ended, reader_idle, writer_idle, read_failed, write_failed;
  logic loaded, passed, drained, stored;
  logic [23:0] loads, passes, drains;
  wire [95:0] counters = {loads, passes, drains, progress};

  always_ff @(posedge clk) begin
    data_base <= program_base + ADDRESS_BITS'(program_words);
    if (!ap_rst_n || begin_run) begin
      {rst_n, busy} <= {2{ap_rst_n}};
      {read_error, write_error, loads, passes, drains, progress} <= '0;
    end else begin
      if (ended || cancel || read_failed || write_failed) rst_n <= 1'b0;
      if (!rst_n && reader_idle && writer_idle) busy <= 1'b0;
      if (read_failed) read_error <= 1'b1;
      if (write_failed) write_error <= 1'b1;
      if (rst_n) begin
        loads    <= loads + 24'(loaded);
        passes   <= passes + 24'(passed);
        drains   <= drains + 24'(drained);
        progress <= progress + 24'(stored);
      end
    end
  end

  logic [511:0] instruction, read_head, pass_head, drain_head;
  logic push_read, push_pass, push_drain, read_room, pass_room, loader_room, drain_room;
  logic read_due, pass_due, drain_due, pop_read, pop_pass, pop_drain;
  logic [WORD_BITS-1:0] arrived;
  logic [3:0] deliver;
  logic [3:1] taken;
  logic [15:0] load_address, store_address;

  wf_array_dispatch #(.WORD_BITS(WORD_BITS)) dispatch (
      .clk, .rst_n, .counters, .word(arrived), .fetched(deliver[wf_array_pkg::TO_DISPATCH]),
      .word_taken(taken[wf_array_pkg::TO_DISPATCH]), .instruction, .push_read, .read_room,
      .push_pass, .pass_room(pass_room && loader_room), .push_drain, .drain_room, .ended
  );
  wf_array_queue read_queue (
      .clk, .rst_n, .counters, .given(instruction), .push(push_read), .room(read_room),
      .head(read_head), .due(read_due), .pop(pop_read)
  );
  wf_array_queue pass_queue (
      .clk, .rst_n, .counters, .given(instruction), .push(push_pass), .room(pass_room),
      .head(pass_head), .due(pass_due), .pop(pop_pass)
  );
  wf_array_queue drain_queue (
      .clk, .rst_n, .counters, .given(instruction), .push(push_drain), .room(drain_room),
      .head(drain_head), .due(drain_due), .pop(pop_drain)
  );

  wf_array_reader #(.WORD_BITS(WORD_BITS), .WEIGHT_WORDS(WEIGHT_WORDS)) reader (
      .clk, .rst_n(ap_rst_n), .begin_run, .halt(!rst_n), .idle(reader_idle), .failed(read_failed),
      .program_base, .program_words, .data_base, .image_base, .result_base, .head(read_head),
      .due(read_due), .pop(pop_read), .taken, .deliver, .word(arrived),
      .map_address(load_address), .loaded, .m_axi_araddr, .m_axi_arlen, .m_axi_arvalid,
      .m_axi_arready, .m_axi_rdata, .m_axi_rresp, .m_axi_rlast, .m_axi_rvalid, .m_axi_rready
  );

  logic draining, drain_bank, store_write;
  logic [2:0] drain_group;
  logic [ROW_BITS-1:0] drain_row;
  logic [LANES*SUM-1:0] sums;
  logic [WORD_BITS-1:0] sides;
  wire loading = deliver[wf_array_pkg::TO_MAP];

  wf_array_multiply #(
      .LANES(LANES), .GROUPS(GROUPS), .FIELD(FIELD), .TILES(TILES), .SUM(SUM),
      .MAP_WORDS(MAP_WORDS), .SUM_ROWS(SUM_ROWS), .WEIGHT_WORDS(WEIGHT_WORDS)
  ) multiply (
      .clk, .rst_n, .instruction, .push(push_pass), .room(loader_room), .head(pass_head),
      .due(pass_due), .pop(pop_pass), .passed, .multiplying, .weight_word(arrived),
      .deliver(deliver[wf_array_pkg::TO_WEIGHTS]), .taken(taken[wf_array_pkg::TO_WEIGHTS]),
      .map_write(loading || store_write), .map_address(MAP_BITS'(loading ? load_address : store_address)),
      .map_data(loading ? arrived : m_axi_wdata),
      .draining, .drain_group, .drain_bank, .drain_row, .sums, .sides
  );

  logic give, to_chip, ends_run, ends_drain, word_taken;
  logic [WORD_BITS-1:0] word;
  logic [ADDRESS_BITS-1:0] address;

  wf_array_drain #(.LANES(LANES), .FIELD(FIELD), .SUM(SUM), .ROW_BITS(ROW_BITS)) finish (
      .clk, .rst_n, .data_base, .image_base, .result_base, .head(drain_head), .due(drain_due),
      .pop(pop_drain), .drained, .parameter_word(arrived),
      .deliver(deliver[wf_array_pkg::TO_PARAMETERS]),
      .parameter_taken(taken[wf_array_pkg::TO_PARAMETERS]), .step(draining), .group(drain_group),
      .bank(drain_bank), .row(drain_row), .sums, .sides,
      .give, .word, .address, .to_chip, .ends_run, .ends_drain, .word_taken
  );
  wf_array_writer #(.WORD_BITS(WORD_BITS)) writer (
      .clk, .rst_n(ap_rst_n && busy), .halt(!rst_n), .idle(writer_idle), .failed(write_failed),
      .give(give && rst_n), .word, .address, .to_chip, .ends_run, .ends_drain, .taken(word_taken),
      .stored, .map_is_free(!loading), .map_write(store_write), .map_address(store_address),
      .m_axi_awaddr, .m_axi_awlen, .m_axi_awvalid, .m_axi_awready, .m_axi_wdata, .m_axi_wlast,
      .m_axi_wvalid, .m_axi_wready, .m_axi_bresp, .m_axi_bvalid, .m_axi_bready
  );

  wire unused = &{program_address, image_address, result_address, load_address, store_address};
`ifndef SYNTHESIS
  initial begin
    sizes_are_known: assert (
        (LANES == 4 || LANES == 8 || LANES == 16 || LANES == 32) && GROUPS >= 1 && GROUPS <= 8 &&
        SUM_ROWS == 1 << ROW_BITS && SUM_ROWS <= 1024 && WEIGHT_WORDS >= 2 * wf_array_pkg::BURST
    ) else $fatal(1, "LANES, GROUPS, SUM_ROWS or WEIGHT_WORDS is out of its range.");
  end

  always @(posedge clk) if (ap_rst_n && (m_axi_rvalid && m_axi_rready || m_axi_wvalid && m_axi_wready)) begin
    port_moves_only_while_busy: assert (busy) else $error("No word may move after busy has fallen.");
  end

  always @(posedge clk) if (ap_rst_n && rst_n) begin
    addresses_are_held: assert (
        $stable({program_address, program_words, image_address, result_address}) &&
        BYTE_BITS'(program_address | image_address | result_address) == '0
    ) else $error("The addresses must be whole words, and be held during a run.");
  end
`endif
endmodule
