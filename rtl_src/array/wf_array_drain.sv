// Carries out setups and drains, one at a time: takes their parameters, walks over a bank of sums,
// and gives the finished words to the writer with their addresses.
module wf_array_drain #(
    parameter int LANES = 4,
    parameter int FIELD = 8,
    parameter int SUM = 36,
    parameter int ROW_BITS = 6,
    localparam int WORD_BITS = LANES * FIELD,
    localparam int ADDRESS_BITS = 32 - $clog2(WORD_BITS / 8)
) (
    input  logic                    clk,
    input  logic                    rst_n,
    input  logic [ADDRESS_BITS-1:0] data_base,
    input  logic [ADDRESS_BITS-1:0] image_base,
    input  logic [ADDRESS_BITS-1:0] result_base,
    input  logic [           511:0] head,
    input  logic                    due,
    output logic                    pop,
    output logic                    drained,
    input  logic [   WORD_BITS-1:0] parameter_word,
    input  logic                    deliver,
    output logic                    parameter_taken,
    output logic                    step,
    output logic [             2:0] group,
    output logic                    bank,
    output logic [    ROW_BITS-1:0] row,
    input  logic [   LANES*SUM-1:0] sums,
    input  logic [   WORD_BITS-1:0] sides,
    output logic                    give,
    output logic [   WORD_BITS-1:0] word,
    output logic [ADDRESS_BITS-1:0] address,
    output logic                    to_chip,
    output logic                    ends_run,
    output logic                    ends_drain,
    input  logic                    word_taken
);
  localparam int BITS = wf_array_pkg::DRAIN_BITS, FIELDS = (SUM + FIELD - 1) / FIELD;

  wf_array_pkg::drain_t drain;
  wf_array_pkg::setup_t given, setup;
  assign drain = head;
  assign given = head;

  logic [WORD_BITS-1:0] next;
  logic [(FIELDS+1)*WORD_BITS-1:0] parameters;
  logic [13:0] wanted;  // parameter words
  logic [12:0] table_address;
  logic [6:0] room, pause, paused;
  logic [4:0] ends;
  logic [2:0] field;
  logic [BITS-1:0] place, x, width, unused_columns;
  logic [ADDRESS_BITS-1:0] row_address;
  logic busy, preparing, active, has_word, word_room, row_inside, opens, finished, row_ends, last;

  wire is_setup = drain.kind == wf_array_pkg::KIND_SETUP;
  wire raw = setup.reduce == wf_array_pkg::REDUCE_RAW;
  wire accepts = due && !busy;
  wire prepared = preparing && wanted == '0;
  wire closes = raw || ends[3];
  wire waits = active && opens && paused != pause;
  wire writes = closes && !drain.hold;
  wire [ADDRESS_BITS-1:0] base = drain.space == wf_array_pkg::SPACE_DATA ? data_base :
      drain.space == wf_array_pkg::SPACE_IMAGE ? image_base : to_chip ? '0 : result_base;
  wire [ADDRESS_BITS-1:0] next_row = accepts ? base + ADDRESS_BITS'(drain.address) :
      row_address + ADDRESS_BITS'(drain.row_step);

  assign parameter_taken = preparing && wanted != '0 && has_word;
  assign step = active && !waits && room != '0;
  assign {group, bank, row} = {drain.group, drain.bank, place[ROW_BITS-1:0]};
  assign drained = finished && last;
  assign pop = drained || (prepared && is_setup);
  assign give = finished && !drain.hold;
  assign to_chip = drain.space == wf_array_pkg::SPACE_CHIP;
  assign ends_drain = last;
  assign ends_run = row_ends || drain.column_step != 1;

  wf_fifo #(.WIDTH(WORD_BITS), .DEPTH(wf_array_pkg::PARAMETER_WORDS)) fifo (
      .ap_clk(clk), .ap_rst_n(rst_n), .in0_tdata(parameter_word), .in0_tvalid(deliver),
      .in0_tready(word_room), .out0_tdata(next), .out0_tvalid(has_word), .out0_tready(parameter_taken)
  );
  wf_array_walk #(.BITS(BITS)) loops (
      .clk, .rst_n, .walk(drain.walk), .start(prepared && !is_setup), .step, .active, .ends,
      .address(place), .x, .width, .row_inside, .outer_columns(unused_columns)
  );
  wf_array_lanes #(.LANES(LANES), .FIELD(FIELD), .SUM(SUM)) lanes (
      .clk, .rst_n, .settings(setup), .parameters, .table_write(parameter_taken && is_setup),
      .table_address, .table_data(next), .start_product(waits && paused == '0),
      .step, .opens(opens && !drain.resume), .closes, .hold(drain.hold),
      .outside(!row_inside || x >= width), .field, .part(drain.part), .marks({ends[2], ends[0]}), .sums, .sides,
      .finished, .late_marks({row_ends, last}), .word
  );

  always_ff @(posedge clk) begin
    if (accepts) begin
      wanted <= is_setup ? given.table_words : setup.parameters ? 14'(FIELDS + 1) : '0;
      {parameters, table_address} <= '0;
    end else if (parameter_taken) begin
      wanted        <= wanted - 1'b1;
      table_address <= table_address + 1'b1;
      parameters    <= {next, parameters[(FIELDS+1)*WORD_BITS-1:WORD_BITS]};
    end
    if (accepts && is_setup) begin
      setup <= given;
      // The lanes count from the lowest value, so that is what adds nothing to a mean.
      if (given.reduce == wf_array_pkg::REDUCE_MEAN && !given.count_padding) setup.pad <= 16'h8000;
    end
    // Before each window, a product must be made and the window before must be finished.
    pause <= (setup.joining == wf_array_pkg::JOIN_MULTIPLY ? 7'(FIELD + 20) + 7'(setup.gain_shift) : '0) +
        (setup.reduce == wf_array_pkg::REDUCE_MEAN ? 7'd20 + 7'(setup.fraction) : '0) +
        (setup.reduce == wf_array_pkg::REDUCE_CURVE ? 7'(LANES + 7) : '0);
    if (accepts || (give && row_ends)) {row_address, address} <= {2{next_row}};
    else if (give) address <= address + ADDRESS_BITS'(drain.column_step);

    if (!rst_n) begin
      {busy, preparing, paused, field} <= '0;
      opens <= 1'b1;
      room  <= 7'(wf_array_pkg::WRITE_WORDS);
    end else begin
      busy      <= accepts || (busy && !pop);
      preparing <= accepts || (preparing && !prepared);
      paused    <= step ? '0 : paused + 7'(waits);
      room      <= room - 7'(step && writes) + 7'(word_taken);
      if (step) {opens, field} <= {closes, raw && !ends[3] ? field + 1'b1 : 3'd0};
    end
  end

  wire unused = &{drain, given, place, word_room, ends};
`ifndef SYNTHESIS
  always @(posedge clk) if (rst_n) begin
    if (deliver) begin
      never_overflows: assert (word_room) else $error("The parameter FIFO must have room.");
    end
    if (step && setup.joining == wf_array_pkg::JOIN_MULTIPLY) begin
      products_are_not_pooled: assert (closes) else $error("A drain cannot both multiply and pool.");
    end
  end
`endif
endmodule
