// The multipliers: a word of the map times one slot of every filter, in each cycle. It never
// stalls. `sums` is 39 + L cycles behind `values` with tiles, and 4 + L without, for L levels of
// adders. The controls come 4 cycles before `values`.
module wf_array_grid #(
    parameter int LANES = 4,
    parameter int FILTERS = 4,
    parameter int FIELD = 8,
    parameter bit TILES = 1,
    parameter int BITS = 25,
    localparam int OPERAND = TILES ? 13 : FIELD,
    localparam int FILTER_BITS = $clog2(LANES) + 3
) (
    input  logic                     clk,
    input  logic                     rst_n,
    input  logic                     write,
    input  logic [              5:0] write_slot,
    input  logic [  FILTER_BITS-1:0] write_filter,
    input  logic [LANES*OPERAND-1:0] write_weights,
    input  logic [              5:0] slot,
    input  logic                     tiles,
    input  logic [              1:0] tile_row,
    input  logic [              2:0] tile_column,
    input  logic [  LANES*FIELD-1:0] values,
    output logic [ FILTERS*BITS-1:0] sums
);
  localparam int PAIRS = LANES / 2, HALF = PAIRS * OPERAND, LEVELS = $clog2(PAIRS);
  localparam int OPERANDS_AT = TILES ? 25 : 4, PRODUCTS_AT = OPERANDS_AT + LEVELS + 4;

  logic [LANES*OPERAND-1:0] operands;
  logic [BITS-1:0] weight_term, early_term, value_term;
  logic [5:0] read_slot, term_slot, write_term_slot;
  logic [FILTER_BITS-1:0] term_filter;
  logic write_term;

  wf_array_delay #(.WIDTH(6), .STAGES(OPERANDS_AT - 1)) slots (.clk, .in_data(slot), .out_data(read_slot));
  wf_array_delay #(.WIDTH(6), .STAGES(LEVELS + 2)) term_slots (.clk, .in_data(read_slot), .out_data(term_slot));
  wf_array_delay #(.WIDTH(6 + FILTER_BITS), .STAGES(LEVELS + 2)) term_places (
      .clk, .in_data({write_slot, write_filter}), .out_data({write_term_slot, term_filter})
  );
  wf_valid_delay #(.STAGES(LEVELS + 2)) term_writes (
      .clk, .rst_n, .en(1'b1), .in_valid(write), .out_valid(write_term)
  );
  wf_array_dot #(.PAIRS(PAIRS), .WIDTH(OPERAND), .BITS(BITS)) of_weights (
      .clk, .left(write_weights[0+:HALF]), .right(write_weights[HALF+:HALF]), .sum(weight_term)
  );
  wf_array_dot #(.PAIRS(PAIRS), .WIDTH(OPERAND), .BITS(BITS)) of_values (
      .clk, .left(operands[0+:HALF]), .right(operands[HALF+:HALF]), .sum(early_term)
  );
  always_ff @(posedge clk) value_term <= early_term;

  for (genvar filter = 0; filter < FILTERS; filter++) begin : g_filter
    logic [BITS-1:0] sum;
    wf_array_filter #(.LANES(LANES), .OPERAND(OPERAND), .BITS(BITS)) own (
        .clk, .write(write && write_filter == FILTER_BITS'(filter)), .write_slot, .write_weights,
        .write_term(write_term && term_filter == FILTER_BITS'(filter)), .write_term_slot,
        .weight_term, .slot(read_slot), .values(operands), .term_slot, .value_term, .sum
    );
  end

  if (TILES) begin : g_tiles
    logic [1:0] row_12, column_7;
    logic [2:0] column_19;
    logic row_ends_13, tiles_20, last_row_1, odd_column_2, tiles_13;
    wf_array_delay #(.WIDTH(2), .STAGES(4 + 12)) rows (.clk, .in_data(tile_row), .out_data(row_12));
    wf_array_delay #(.WIDTH(1), .STAGES(4 + 13)) row_ends (
        .clk, .in_data(tile_column == 5), .out_data(row_ends_13)
    );
    wf_array_delay #(.WIDTH(3), .STAGES(4 + 19)) columns (.clk, .in_data(tile_column), .out_data(column_19));
    wf_array_delay #(.WIDTH(1), .STAGES(4 + 20)) modes (.clk, .in_data(tiles), .out_data(tiles_20));
    for (genvar lane = 0; lane < LANES; lane++) begin : g_lane
      wf_array_tile_input transform (
          .clk, .value(values[lane*FIELD+:FIELD]), .row_12, .row_ends_13, .column_19, .tiles_20,
          .element(operands[lane*OPERAND+:OPERAND])
      );
    end

    wf_array_delay #(.WIDTH(1), .STAGES(PRODUCTS_AT + 1)) last_rows (
        .clk, .in_data(tile_row[0]), .out_data(last_row_1)
    );
    wf_array_delay #(.WIDTH(1), .STAGES(PRODUCTS_AT + 2)) odd_columns (
        .clk, .in_data(tile_column[0]), .out_data(odd_column_2)
    );
    wf_array_delay #(.WIDTH(2), .STAGES(PRODUCTS_AT + 7)) outputs (
        .clk, .in_data(tile_column[1:0]), .out_data(column_7)
    );
    wf_array_delay #(.WIDTH(1), .STAGES(PRODUCTS_AT + 13)) late_modes (
        .clk, .in_data(tiles), .out_data(tiles_13)
    );
    for (genvar filter = 0; filter < FILTERS; filter++) begin : g_output
      wf_array_tile_output #(.BITS(BITS)) transform (
          .clk, .product(g_filter[filter].sum), .last_row_1, .odd_column_2, .column_7, .tiles_13,
          .sum(sums[filter*BITS+:BITS])
      );
    end
  end else begin : g_direct
    wire unused = &{tiles, tile_row, tile_column};
    assign operands = values;
    for (genvar filter = 0; filter < FILTERS; filter++) begin : g_output
      assign sums[filter*BITS+:BITS] = g_filter[filter].sum;
    end
  end

`ifndef SYNTHESIS
  initial begin
    tiles_take_bytes: assert (!TILES || FIELD == 8) else $fatal(1, "Tiles need fields of 8 bits.");
  end
`endif
endmodule
