// A line buffer that takes a map in raster order and gives its sliding windows, a part a cycle.
//
// For each window position it reads, innermost last: repeat, channel group, tap rows, tap columns.
// The channels may be in PARTS, each of which has all its repeats before the next is read.
// A window may be made of overlapping pieces, PIECE_STEP cells apart, which are then read in turn.
// Padding costs the writer no cycles, and one image's rows follow the last one's without a gap.
// The buffer is ROWS by COLUMN_BANKS RAMs, so that any step touches each RAM at most once.
module wf_window #(
    parameter int BITS = 8,
    parameter int HEIGHT = 4,
    parameter int WIDTH = 4,
    parameter int DEPTH = 1,  // the map's channels
    parameter int EXTENT_ROWS = 3,
    parameter int EXTENT_COLUMNS = 3,
    parameter int PIECE_ROWS = 1,
    parameter int PIECE_COLUMNS = 1,
    parameter int PIECE_STEP = 3,
    parameter int DILATION_ROWS = 1,  // cells from one tap to the next
    parameter int DILATION_COLUMNS = 1,
    parameter int PARTS = 1,
    parameter int STRIDE_ROWS = 1,
    parameter int STRIDE_COLUMNS = 1,
    parameter int PAD_TOP = 1,
    parameter int PAD_LEFT = 1,
    parameter int PAD_VALUE = 0,
    parameter int LOAD_BITS = 1,  // see wf_load
    parameter int PAD_PLACE = 0,  // of the setting that a loaded layer has for PAD_VALUE
    parameter int OUT_HEIGHT = 4,
    parameter int OUT_WIDTH = 4,
    parameter int REPEATS = 1,
    parameter int BUFFER_ROWS = 4,  // a multiple of ROWS, and at least EXTENT_ROWS
    parameter int EAGER = 0,  // 1: a window is read once its own cells are in, not its whole rows
    // How much one step covers.
    parameter int WRITE_PIXELS = 1,
    parameter int PIXELS = 1,
    parameter int ROWS = 1,
    parameter int COLUMNS = 1,
    parameter int CHANNELS = 1,
    localparam int PIXEL_BITS = CHANNELS * BITS,
    localparam int TAPS = PIXELS * ROWS * COLUMNS
) (
    input  logic                               clk,
    input  logic                               rst_n,
    input  logic [              LOAD_BITS-1:0] load,
    input  logic [WRITE_PIXELS*PIXEL_BITS-1:0] in_data,
    input  logic                               in_valid,
    output logic                               in_ready,
    input  logic                               en,
    output logic [        TAPS*PIXEL_BITS-1:0] out_data,    // [pixel][row][column][channel]
    output logic [                   TAPS-1:0] out_on_map,  // low for a padded cell
    output logic                               out_valid
);
  function automatic int bits_for(input int count);
    bits_for = count > 1 ? $clog2(count) : 1;
  endfunction

  localparam int GROUPS = DEPTH / CHANNELS;
  localparam int SPAN = (PIXELS - 1) * STRIDE_COLUMNS + COLUMNS;
  localparam int BEAT_BANKS = (SPAN + WRITE_PIXELS - 1) / WRITE_PIXELS;
  localparam int COLUMN_BANKS = BEAT_BANKS * WRITE_PIXELS;
  localparam int COLUMN_SLOTS = (WIDTH + COLUMN_BANKS - 1) / COLUMN_BANKS;
  localparam int ROW_SLOTS = BUFFER_ROWS / ROWS;
  localparam int ROW_WORDS = COLUMN_SLOTS * GROUPS, WORDS = ROW_SLOTS * ROW_WORDS;
  localparam int ADDRESS_BITS = bits_for(WORDS), IN_ROW_BITS = bits_for(ROW_WORDS);
  localparam int ROW_BANK_BITS = bits_for(ROWS), COLUMN_BANK_BITS = bits_for(COLUMN_BANKS);
  localparam int BEAT_BANK_BITS = bits_for(BEAT_BANKS);
  localparam int ROW_BITS = COLUMN_BANKS * PIXEL_BITS;

  // The writer.

  logic [63:0] unused_write_index;
  logic [1:0] write_ends, unused_on_map;
  logic [IN_ROW_BITS-1:0] write_group, write_group_1, write_column;
  logic [ADDRESS_BITS-1:0] write_row;
  logic [ROW_BANK_BITS-1:0] write_row_bank;
  logic [BEAT_BANK_BITS-1:0] write_beat_bank;
  logic [WRITE_PIXELS*PIXEL_BITS-1:0] write_data;
  logic writing;
  wire take = in_valid && in_ready;

  wf_loops #(
      .LEVELS(2), .COUNTS({32'(WIDTH / WRITE_PIXELS), 32'(GROUPS)}), .STRIDES({32'd0, 32'd1}),
      .ADDRESS_BITS(IN_ROW_BITS)
  ) write_loops (
      .clk, .rst_n, .step(take), .index(unused_write_index), .ends(write_ends), .address(write_group)
  );
  wf_window_axis #(
      .SIZE(1), .POSITIONS(1), .BANKS(ROWS), .SLOTS(ROW_SLOTS), .SLOT_WORDS(ROW_WORDS), .RING(1),
      .ADDRESS_BITS(ADDRESS_BITS)
  ) write_rows (
      .clk, .rst_n, .en(1'b1), .next_taps(1'b0), .next_piece(1'b0), .first_taps(1'b0),
      .next_position(take && write_ends[1]), .last_position(1'b1),
      .bank(write_row_bank), .offset(write_row), .on_map(unused_on_map[0])
  );
  wf_window_axis #(
      .SIZE(WIDTH / WRITE_PIXELS), .POSITIONS(WIDTH / WRITE_PIXELS), .BANKS(BEAT_BANKS),
      .SLOTS(COLUMN_SLOTS), .SLOT_WORDS(GROUPS), .ADDRESS_BITS(IN_ROW_BITS)
  ) write_columns (
      .clk, .rst_n, .en(1'b1), .next_taps(1'b0), .next_piece(1'b0), .first_taps(1'b0),
      .next_position(take && write_ends[0]), .last_position(write_ends[1]),
      .bank(write_beat_bank), .offset(write_column), .on_map(unused_on_map[1])
  );

  always_ff @(posedge clk) begin
    writing       <= rst_n && take;
    write_data    <= in_data;
    write_group_1 <= write_group;
  end

  wire [IN_ROW_BITS-1:0] write_in_row = write_column + write_group_1;
  wire [ADDRESS_BITS-1:0] write_address = write_row + ADDRESS_BITS'(write_in_row);

  // The reader. A suffix gives the pipeline stage: 1 place, 2 address, 3 RAM, 4 rows in order.

  localparam int TAP_COLUMN = 0, PIECE = 1, TAP_ROW = 2, PART = 5, OUT_COLUMN = 6, OUT_ROW = 7;
  localparam int COLUMN_STEP = COLUMNS * DILATION_COLUMNS;
  localparam int COLUMN_STEPS = (EXTENT_COLUMNS - (PIECE_COLUMNS - 1) * PIECE_STEP - COLUMNS) / COLUMN_STEP + 1;
  // A step reads all the rows of a piece.
  localparam int ROW_STEP = PIECE_ROWS > 1 ? PIECE_STEP : ROWS * DILATION_ROWS;
  localparam int ROW_STEPS = (EXTENT_ROWS - ROWS) / ROW_STEP + 1;

  logic may_read, leads;
  logic [8*32-1:0] index;
  logic [7:0] ends;
  logic [IN_ROW_BITS-1:0] group, group_1, column_1;
  logic [ADDRESS_BITS-1:0] row_1;
  logic [ROW_BANK_BITS-1:0] row_bank_1, row_bank_2, row_bank_3;
  logic [COLUMN_BANK_BITS-1:0] column_bank_1, column_bank_2, column_bank_3, column_bank_4;
  logic [ROWS+SPAN-1:0] on_map_1, on_map_2, on_map_3, on_map_4;  // rows, then columns
  logic [ROWS*ROW_BITS-1:0] banks_3, rows_3, rows_4;
  logic [4:1] valid;
  wire step = en && may_read;
  wire unused = &{index, ends};

  wf_loops #(
      .LEVELS(8),
      .COUNTS({
        32'(OUT_HEIGHT), 32'(OUT_WIDTH / PIXELS), 32'(PARTS), 32'(REPEATS), 32'(GROUPS / PARTS),
        32'(ROW_STEPS), 32'(PIECE_COLUMNS), 32'(COLUMN_STEPS)
      }),
      .STRIDES({64'd0, 32'(GROUPS / PARTS), 32'd0, 32'd1, 96'd0}), .ADDRESS_BITS(IN_ROW_BITS)
  ) read_loops (.clk, .rst_n, .step, .index, .ends, .address(group));

  wf_window_credit #(
      .HEIGHT(HEIGHT), .EXTENT(EXTENT_ROWS), .STRIDE(STRIDE_ROWS), .PAD(PAD_TOP),
      .POSITIONS(OUT_HEIGHT), .BUFFER_ROWS(BUFFER_ROWS)
  ) credit (
      .clk, .rst_n, .row_taken(take && write_ends[1]), .en, .position_done(step && ends[OUT_COLUMN]),
      .position(index[32*OUT_ROW+:bits_for(OUT_HEIGHT)]), .leads, .may_write(in_ready), .may_read
  );
  if (EAGER != 0) begin : g_eager
    wf_window_lead #(
        .WIDTH(WIDTH), .WRITE_PIXELS(WRITE_PIXELS), .POSITIONS(OUT_WIDTH / PIXELS),
        .FIRST_NEED((PIXELS - 1) * STRIDE_COLUMNS + EXTENT_COLUMNS - PAD_LEFT),
        .STRIDE(PIXELS * STRIDE_COLUMNS)
    ) lead (
        .clk, .rst_n, .pixels_taken(take && write_ends[0]), .row_taken(take && write_ends[1]),
        .position_done(step && ends[PART]), .row_done(step && ends[OUT_COLUMN]), .leads
    );
  end else begin : g_whole_rows
    assign leads = 1'b0;
  end
  wf_window_axis #(
      .SIZE(HEIGHT), .PAD(PAD_TOP), .TAP_GROUPS(ROW_STEPS), .TAP_STEP(ROW_STEP),
      .POSITIONS(OUT_HEIGHT), .STRIDE(STRIDE_ROWS), .SPAN(ROWS), .BANKS(ROWS), .SLOTS(ROW_SLOTS),
      .SLOT_WORDS(ROW_WORDS), .RING(1), .ADDRESS_BITS(ADDRESS_BITS)
  ) read_rows (
      .clk, .rst_n, .en,
      .next_taps(may_read && ends[PIECE] && !ends[TAP_ROW]), .next_piece(1'b0),
      .first_taps(may_read && ends[TAP_ROW] && !ends[OUT_COLUMN]),
      .next_position(may_read && ends[OUT_COLUMN]), .last_position(ends[OUT_ROW]),
      .bank(row_bank_1), .offset(row_1), .on_map(on_map_1[ROWS-1:0])
  );
  wf_window_axis #(
      .SIZE(WIDTH), .PAD(PAD_LEFT), .TAP_GROUPS(COLUMN_STEPS), .TAP_STEP(COLUMN_STEP),
      .PIECES(PIECE_COLUMNS), .PIECE_STEP(PIECE_STEP),
      .POSITIONS(OUT_WIDTH / PIXELS), .STRIDE(PIXELS * STRIDE_COLUMNS), .SPAN(SPAN),
      .BANKS(COLUMN_BANKS), .SLOTS(COLUMN_SLOTS), .SLOT_WORDS(GROUPS), .ADDRESS_BITS(IN_ROW_BITS)
  ) read_columns (
      .clk, .rst_n, .en,
      .next_taps(may_read && !ends[TAP_COLUMN]),
      .next_piece(may_read && ends[TAP_COLUMN] && !ends[PIECE]),
      .first_taps(may_read && ends[PIECE] && !ends[PART]),
      .next_position(may_read && ends[PART]), .last_position(ends[OUT_COLUMN]),
      .bank(column_bank_1), .offset(column_1), .on_map(on_map_1[ROWS+:SPAN])
  );

  // The banks before the walker's own hold their part of the window in the next slot.
  wire [ADDRESS_BITS-1:0] next_row_1 =
      row_1 == ADDRESS_BITS'(WORDS - ROW_WORDS) ? '0 : row_1 + ADDRESS_BITS'(ROW_WORDS);
  wire [IN_ROW_BITS-1:0] next_column_1 =
      column_1 == IN_ROW_BITS'(ROW_WORDS - GROUPS) ? '0 : column_1 + IN_ROW_BITS'(GROUPS);

  for (genvar column = 0; column < COLUMN_BANKS; column++) begin : g_column
    wire wraps = column < COLUMN_BANKS - 1 && 32'(column_bank_1) > column;
    logic [IN_ROW_BITS-1:0] in_row_2;
    always_ff @(posedge clk) if (en) in_row_2 <= (wraps ? next_column_1 : column_1) + group_1;
  end

  logic [BITS-1:0] loaded_pad;
  wire [BITS-1:0] pad_value = LOAD_BITS > 1 ? loaded_pad : BITS'(PAD_VALUE);
  wf_setting #(.BITS(BITS), .LOAD_BITS(LOAD_BITS), .PLACE(PAD_PLACE)) padding (.load, .value(loaded_pad));

  for (genvar row = 0; row < ROWS; row++) begin : g_row
    wire wraps = row < ROWS - 1 && 32'(row_bank_1) > row;
    logic [ADDRESS_BITS-1:0] start_2;
    logic [ROW_BITS-1:0] cells_4;
    wire unused_cells = &cells_4;
    always_ff @(posedge clk) if (en) start_2 <= wraps ? next_row_1 : row_1;

    for (genvar column = 0; column < COLUMN_BANKS; column++) begin : g_bank
      wf_ram #(.WIDTH(PIXEL_BITS), .DEPTH(WORDS)) ram (
          .clk,
          .write(writing && write_row_bank == ROW_BANK_BITS'(row)
                 && write_beat_bank == BEAT_BANK_BITS'(column / WRITE_PIXELS)),
          .write_address, .write_data(write_data[column%WRITE_PIXELS*PIXEL_BITS+:PIXEL_BITS]),
          .read(en), .read_address(start_2 + ADDRESS_BITS'(g_column[column].in_row_2)),
          .read_data(banks_3[row*ROW_BITS+column*PIXEL_BITS+:PIXEL_BITS])
      );
    end

    wf_rotate #(.WIDTH(PIXEL_BITS), .WAYS(COLUMN_BANKS)) order_columns (
        .in_data(rows_4[row*ROW_BITS+:ROW_BITS]), .amount(column_bank_4), .out_data(cells_4)
    );

    for (genvar tap = 0; tap < PIXELS * COLUMNS; tap++) begin : g_tap
      localparam int CELL = tap / COLUMNS * STRIDE_COLUMNS + tap % COLUMNS;
      localparam int PLACE = (tap / COLUMNS * ROWS + row) * COLUMNS + tap % COLUMNS;
      wire on_map = on_map_4[row] && on_map_4[ROWS+CELL];
      always_ff @(posedge clk) begin
        if (en) begin
          out_on_map[PLACE] <= on_map;
          out_data[PLACE*PIXEL_BITS+:PIXEL_BITS] <=
              on_map ? cells_4[CELL*PIXEL_BITS+:PIXEL_BITS] : {CHANNELS{pad_value}};
        end
      end
    end
  end

  wf_rotate #(.WIDTH(ROW_BITS), .WAYS(ROWS)) order_rows (
      .in_data(banks_3), .amount(row_bank_3), .out_data(rows_3)
  );

  wire unused_between_pixels = &on_map_4;

  always_ff @(posedge clk) begin
    if (en) begin
      group_1 <= group;
      rows_4 <= rows_3;
      {row_bank_3, row_bank_2} <= {row_bank_2, row_bank_1};
      {column_bank_4, column_bank_3, column_bank_2} <= {column_bank_3, column_bank_2, column_bank_1};
      {on_map_4, on_map_3, on_map_2} <= {on_map_3, on_map_2, on_map_1};
    end
    if (!rst_n) {out_valid, valid} <= '0;
    else if (en) {out_valid, valid} <= {valid, may_read};
  end

`ifndef SYNTHESIS
  initial begin
    channels_divide_depth: assert (DEPTH % CHANNELS == 0)
      else $fatal(1, "CHANNELS must divide DEPTH.");
    rows_divide_extent_rows: assert ((EXTENT_ROWS - (PIECE_ROWS - 1) * PIECE_STEP) % ROWS == 0)
      else $fatal(1, "ROWS must divide the rows of a piece.");
    columns_divide_extent_columns: assert ((EXTENT_COLUMNS - (PIECE_COLUMNS - 1) * PIECE_STEP) % COLUMNS == 0)
      else $fatal(1, "COLUMNS must divide the columns of a piece.");
    parts_are_whole_steps: assert (GROUPS % PARTS == 0)
      else $fatal(1, "CHANNELS must divide the channels of each of the PARTS.");
    dilated_taps_are_read_singly:
    assert ((DILATION_ROWS == 1 || ROWS == 1) && (DILATION_COLUMNS == 1 || COLUMNS == 1))
      else $fatal(1, "A step covers one tap along a dilated axis.");
    write_pixels_divide_width: assert (WIDTH % WRITE_PIXELS == 0)
      else $fatal(1, "WRITE_PIXELS must divide WIDTH.");
    pixels_divide_out_width: assert (OUT_WIDTH % PIXELS == 0)
      else $fatal(1, "PIXELS must divide OUT_WIDTH.");
    rows_divide_buffer_rows: assert (BUFFER_ROWS % ROWS == 0)
      else $fatal(1, "ROWS must divide BUFFER_ROWS.");
    several_pixels_are_whole: assert (WRITE_PIXELS == 1 || CHANNELS == DEPTH)
      else $fatal(1, "A beat of several WRITE_PIXELS must hold all their channels.");
    pad_value_fits: assert (PAD_VALUE >= -(1 << (BITS - 1)) && PAD_VALUE < 1 << (BITS - 1))
      else $fatal(1, "PAD_VALUE must fit in BITS signed bits.");
  end

  always @(posedge clk) if (rst_n) begin
    if ($past(rst_n && in_valid && !in_ready)) begin
      input_is_held: assert (in_valid)
        else $error("in_valid must stay high until in_ready.");
    end
    if (writing) begin
      write_is_in_range: assert (32'(write_address) < WORDS)
        else $error("A write must lie inside the line buffer.");
    end
  end
`endif
endmodule
