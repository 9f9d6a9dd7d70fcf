// The unit that carries out passes: from the map RAM and the weight FIFO to the banks of sums.
module wf_array_multiply #(
    parameter int LANES = 4,
    parameter int GROUPS = 1,
    parameter int FIELD = 8,
    parameter bit TILES = 1,
    parameter int SUM = 36,
    parameter int MAP_WORDS = 256,
    parameter int SUM_ROWS = 64,
    parameter int WEIGHT_WORDS = 64,
    localparam int WORD_BITS = LANES * FIELD,
    localparam int ROW_BITS = $clog2(SUM_ROWS)
) (
    input  logic                         clk,
    input  logic                         rst_n,
    // The loader sees each pass as it is dispatched, since weights need not wait for the map.
    input  logic [                511:0] instruction,
    input  logic                         push,
    output logic                         room,
    input  logic [                511:0] head,
    input  logic                         due,
    output logic                         pop,
    output logic                         passed,
    output logic                         multiplying,
    input  logic [        WORD_BITS-1:0] weight_word,
    input  logic                         deliver,
    output logic                         taken,
    input  logic                         map_write,
    input  logic [$clog2(MAP_WORDS)-1:0] map_address,
    input  logic [        WORD_BITS-1:0] map_data,
    input  logic                         draining,
    input  logic [                  2:0] drain_group,
    input  logic                         drain_bank,
    input  logic [         ROW_BITS-1:0] drain_row,
    output logic [        LANES*SUM-1:0] sums,
    output logic [        WORD_BITS-1:0] sides
);
  localparam int FILTERS = LANES * GROUPS, OPERAND = TILES ? 13 : FIELD, LANE_BITS = $clog2(LANES);
  // Holds a word's dot product, or 16 times that of a tile's output.
  localparam int BITS = TILES ? 19 + $clog2(9 * LANES) : 2 * FIELD + LANE_BITS;
  // Cycles from a step to its values, its operands, and its sums.
  localparam int VALUES_AT = 4, OPERANDS_AT = TILES ? 25 : 4;
  localparam int SUMS_AT = OPERANDS_AT + LANE_BITS + 3 + (TILES ? 14 : 0);

  logic [wf_array_pkg::PASS_BITS-1:0] address, x, width;
  logic [FIELD-1:0] pad;
  logic [4:0] filled;
  logic [5:0] slot, write_slot;
  logic [2:0] tile_column, group, side_group;
  logic [1:0] tile_row;
  logic [ROW_BITS-1:0] row, side_row, sum_row;
  logic [LANE_BITS+2:0] write_filter;
  logic [LANES*OPERAND-1:0] write_weights;
  logic [WORD_BITS-1:0] values;
  logic [FILTERS*BITS-1:0] products;
  logic step, row_inside, tiles, frees, to_sums, to_side, bank, fresh, write;
  logic frees_slot, frees_tile, side_write, side_bank, add, sum_bank, sum_fresh, raises, sum_raises;

  wf_array_issue #(.FIELD(FIELD), .ROW_BITS(ROW_BITS)) issue (
      .clk, .rst_n, .head, .due, .pop, .filled, .step, .address, .x, .width, .row_inside, .pad,
      .slot, .tiles, .tile_row, .tile_column, .frees, .to_sums, .to_side, .group, .bank, .row, .fresh,
      .raises
  );
  wf_array_map #(.LANES(LANES), .FIELD(FIELD), .WORDS(MAP_WORDS)) map (
      .clk, .write(map_write), .write_address(map_address), .write_data(map_data), .address, .x,
      .width, .row_inside, .pad, .values
  );
  wf_array_loader #(.LANES(LANES), .FIELD(FIELD), .TILES(TILES), .WEIGHT_WORDS(WEIGHT_WORDS)) loader (
      .clk, .rst_n, .given(instruction), .push, .room, .word(weight_word), .deliver, .taken,
      .freed(frees_tile ? 5'(wf_array_pkg::TILE_SLOTS) : 5'(frees_slot)), .filled, .write,
      .slot(write_slot), .filter(write_filter), .weights(write_weights)
  );
  wf_array_grid #(.LANES(LANES), .FILTERS(FILTERS), .FIELD(FIELD), .TILES(TILES), .BITS(BITS)) grid (
      .clk, .rst_n, .write, .write_slot, .write_filter, .write_weights, .slot, .tiles, .tile_row,
      .tile_column, .values, .sums(products)
  );
  wf_array_sums #(
      .LANES(LANES), .GROUPS(GROUPS), .FIELD(FIELD), .BITS(BITS), .SUM(SUM), .ROWS(SUM_ROWS)
  ) banks (
      .clk, .add, .bank(sum_bank), .row(sum_row), .fresh(sum_fresh), .raises(sum_raises), .products,
      .side_write, .side_group, .side_bank, .side_row, .side_data(values), .draining, .drain_group, .drain_bank,
      .drain_row, .sums, .sides
  );

  wf_valid_delay #(.STAGES(VALUES_AT)) side_writes (
      .clk, .rst_n, .en(1'b1), .in_valid(to_side), .out_valid(side_write)
  );
  wf_array_delay #(.WIDTH(ROW_BITS + 4), .STAGES(VALUES_AT)) side_places (
      .clk, .in_data({group, bank, row}), .out_data({side_group, side_bank, side_row})
  );
  wf_valid_delay #(.STAGES(OPERANDS_AT)) slots (
      .clk, .rst_n, .en(1'b1), .in_valid(frees && !tiles), .out_valid(frees_slot)
  );
  wf_valid_delay #(.STAGES(OPERANDS_AT)) tile_slots (
      .clk, .rst_n, .en(1'b1), .in_valid(frees && tiles), .out_valid(frees_tile)
  );
  wf_valid_delay #(.STAGES(SUMS_AT - 1)) adds (.clk, .rst_n, .en(1'b1), .in_valid(to_sums), .out_valid(add));
  wf_array_delay #(.WIDTH(ROW_BITS + 3), .STAGES(SUMS_AT - 1)) sum_places (
      .clk, .in_data({bank, row, fresh, raises}), .out_data({sum_bank, sum_row, sum_fresh, sum_raises})
  );
  wf_valid_delay #(.STAGES(SUMS_AT)) ends (.clk, .rst_n, .en(1'b1), .in_valid(pop), .out_valid(passed));

  always_ff @(posedge clk) multiplying <= step || write;

`ifndef SYNTHESIS
  initial begin
    sums_hold_a_product: assert (SUM >= BITS) else $fatal(1, "SUM must hold a word's products.");
  end
`endif
endmodule
