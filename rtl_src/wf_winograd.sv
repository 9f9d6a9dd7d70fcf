// A 3x3 convolution by F(TILE x TILE, 3x3), equal to the direct one bit for bit.
//
// Three pipelines with a double buffer between them, each at its own width, so that the multipliers
// work on every cycle while the transforms stay small. It takes input tiles from wf_window and gives
// output tiles to wf_winograd_raster. Each 3x3 piece of a larger kernel counts as further channels.
module wf_winograd #(
    parameter int TILE = 2,
    parameter int BITS = 8,
    parameter int WEIGHT_BITS = 12,  // after the weight transform
    parameter int SUM_BITS = 20,  // of the plain convolution
    parameter int BIAS_BITS = 21,
    parameter int OUT_BITS = 8,
    parameter int LOW = -128,
    parameter int HIGH = 127,
    parameter int DEPTH = 1,
    parameter int OUT_DEPTH = 1,
    parameter int FILTER_GROUPS = 1,  // passes over a tile; the last may be part full
    parameter int PAIRS = 0,  // if so, the first OUTPUT_FILTERS filters are zero; see wf_trim
    // How much one step covers: in the input transform, the multipliers and the output transform.
    parameter int INPUT_CHANNELS = 1,
    parameter int INPUT_COLUMNS = 1,
    parameter int ELEMENTS = 1,
    parameter int CHANNELS = 1,
    parameter int FILTERS = 1,
    parameter int OUTPUT_FILTERS = 1,
    parameter int OUTPUT_ROWS = 1,
    parameter int OUTPUT_COLUMNS = 1,
    parameter int LOAD_BITS = 1,  // see wf_load
    parameter WEIGHTS_FILE = "",
    parameter REQUANTIZE_FILE = "",
    parameter CONSTANTS_FILE = "",
    localparam int SIZE = TILE + 2,
    localparam int IN_LINES = INPUT_COLUMNS * INPUT_CHANNELS,
    localparam int OUT_LINES = OUTPUT_COLUMNS * OUTPUT_FILTERS
) (
    input  logic                               clk,
    input  logic                               rst_n,
    input  logic [              LOAD_BITS-1:0] load,
    input  logic [     SIZE*IN_LINES*BITS-1:0] in_data,   // [row][column][channel]
    input  logic                               in_valid,
    output logic                               in_ready,
    output logic [TILE*OUT_LINES*OUT_BITS-1:0] out_data,  // [row][column][filter]
    output logic                               out_valid,
    input  logic                               out_ready
);
  localparam int AREA = SIZE * SIZE;
  localparam int HALF_BITS = BITS + (TILE == 2 ? 1 : 4), TILE_BITS = BITS + (TILE == 2 ? 2 : 7);
  // Sums may wrap: the final division needs only this many of the result's low bits.
  localparam int WRAP_BITS = SUM_BITS + (TILE == 2 ? 2 : 6);
  localparam int EXACT_BITS = TILE_BITS + WEIGHT_BITS + $clog2(DEPTH);
  localparam int MAC_BITS = PAIRS == 0 && EXACT_BITS < WRAP_BITS ? EXACT_BITS : WRAP_BITS;

  // B' d B: down the columns, then along the rows.

  logic [IN_LINES*SIZE*BITS-1:0] columns;
  logic [IN_LINES*SIZE*HALF_BITS-1:0] half_columns, half_rows;
  logic [IN_LINES*SIZE*TILE_BITS-1:0] tile_rows, tile_elements;
  logic half_columns_valid, half_rows_valid, tile_valid;

  wf_swap #(.BITS(BITS), .A(SIZE), .B(IN_LINES)) to_columns (.in_data, .out_data(columns));
  wf_winograd_input #(.TILE(TILE), .LINES(IN_LINES), .IN_BITS(BITS), .OUT_BITS(HALF_BITS)) input_1 (
      .clk, .rst_n, .en(in_ready), .in_data(columns), .in_valid,
      .out_data(half_columns), .out_valid(half_columns_valid)
  );
  wf_transpose #(
      .BITS(HALF_BITS), .LANES(INPUT_CHANNELS), .LINES(SIZE), .LENGTH(SIZE),
      .IN_LINES(INPUT_COLUMNS), .OUT_LINES(INPUT_COLUMNS)
  ) input_turn (
      .clk, .rst_n, .en(in_ready), .in_data(half_columns), .in_valid(half_columns_valid),
      .out_data(half_rows), .out_valid(half_rows_valid)
  );
  wf_winograd_input #(
      .TILE(TILE), .LINES(IN_LINES), .IN_BITS(HALF_BITS), .OUT_BITS(TILE_BITS)
  ) input_2 (
      .clk, .rst_n, .en(in_ready), .in_data(half_rows), .in_valid(half_rows_valid),
      .out_data(tile_rows), .out_valid(tile_valid)
  );
  wf_swap #(.BITS(TILE_BITS), .OUTER(INPUT_COLUMNS), .A(INPUT_CHANNELS), .B(SIZE)) to_elements (
      .in_data(tile_rows), .out_data(tile_elements)
  );

  // The products with G g G', summed over the input channels. A tile is replayed for each group
  // of filters.

  localparam int SUM_LINES = OUTPUT_ROWS * OUTPUT_FILTERS;

  logic [ELEMENTS*CHANNELS*TILE_BITS-1:0] operands;
  logic [ELEMENTS*FILTERS*MAC_BITS-1:0] sums, sums_by_filter;
  logic [SUM_LINES*SIZE*MAC_BITS-1:0] filter_rows, sum_rows;
  logic mac_en, operands_valid, sums_valid, sum_rows_valid;

  wf_regroup #(
      .BITS(TILE_BITS), .PASSES(FILTER_GROUPS), .B(AREA), .C(DEPTH),
      .WRITE_B(INPUT_COLUMNS * SIZE), .WRITE_C(INPUT_CHANNELS), .READ_B(ELEMENTS), .READ_C(CHANNELS)
  ) input_tiles (
      .clk, .rst_n, .in_data(tile_elements), .in_valid(tile_valid), .in_ready,
      .en(mac_en), .out_data(operands), .out_valid(operands_valid)
  );
  wf_mac #(
      .INPUT_BITS(TILE_BITS), .WEIGHT_BITS(WEIGHT_BITS), .SUM_BITS(MAC_BITS), .GROUPS(ELEMENTS),
      .WEIGHT_GROUPS(ELEMENTS), .FILTERS(FILTERS), .TERMS(CHANNELS), .STEPS(DEPTH / CHANNELS),
      .WORDS(FILTER_GROUPS * (AREA / ELEMENTS) * (DEPTH / CHANNELS)), .PAIRS(PAIRS),
      .FILE(WEIGHTS_FILE), .LOAD_BITS(LOAD_BITS)
  ) mac (
      .clk, .rst_n, .load, .en(mac_en), .in_data(operands), .in_valid(operands_valid),
      .out_data(sums), .out_valid(sums_valid)
  );
  wf_swap #(.BITS(MAC_BITS), .A(ELEMENTS), .B(FILTERS)) to_filters (
      .in_data(sums), .out_data(sums_by_filter)
  );

  if (FILTERS == OUTPUT_FILTERS && ELEMENTS == OUTPUT_ROWS * SIZE) begin : g_same_shape
    assign filter_rows = sums_by_filter;
    assign sum_rows_valid = sums_valid;
    assign mac_en = out_ready;
  end else begin : g_regrouped
    wf_regroup #(
        .BITS(MAC_BITS), .B(FILTERS), .C(AREA), .WRITE_B(FILTERS), .WRITE_C(ELEMENTS),
        .READ_B(OUTPUT_FILTERS), .READ_C(OUTPUT_ROWS * SIZE)
    ) sum_tiles (
        .clk, .rst_n, .in_data(sums_by_filter), .in_valid(sums_valid), .in_ready(mac_en),
        .en(out_ready), .out_data(filter_rows), .out_valid(sum_rows_valid)
    );
  end

  // A' m A: along the rows, then down the columns.

  logic [SUM_LINES*SIZE*WRAP_BITS-1:0] wide_rows;
  logic [SUM_LINES*TILE*WRAP_BITS-1:0] short_rows;
  logic [OUT_LINES*SIZE*WRAP_BITS-1:0] long_columns;
  logic [OUT_LINES*TILE*WRAP_BITS-1:0] scaled_columns, scaled, kept;
  logic [OUT_LINES*TILE*SUM_BITS-1:0] exact;
  logic short_rows_valid, long_columns_valid, scaled_valid, kept_valid, exact_valid;

  wf_swap #(.BITS(SIZE * MAC_BITS), .A(OUTPUT_FILTERS), .B(OUTPUT_ROWS)) to_rows (
      .in_data(filter_rows), .out_data(sum_rows)
  );
  for (genvar value = 0; value < SUM_LINES * SIZE; value++) begin : g_widen
    assign wide_rows[value*WRAP_BITS+:WRAP_BITS] = WRAP_BITS'($signed(sum_rows[value*MAC_BITS+:MAC_BITS]));
  end
  wf_winograd_output #(.TILE(TILE), .LINES(SUM_LINES), .BITS(WRAP_BITS)) output_1 (
      .clk, .rst_n, .en(out_ready), .in_data(wide_rows), .in_valid(sum_rows_valid),
      .out_data(short_rows), .out_valid(short_rows_valid)
  );
  wf_transpose #(
      .BITS(WRAP_BITS), .LANES(OUTPUT_FILTERS), .LINES(SIZE), .LENGTH(TILE),
      .IN_LINES(OUTPUT_ROWS), .OUT_LINES(OUTPUT_COLUMNS)
  ) output_turn (
      .clk, .rst_n, .en(out_ready), .in_data(short_rows), .in_valid(short_rows_valid),
      .out_data(long_columns), .out_valid(long_columns_valid)
  );
  wf_winograd_output #(.TILE(TILE), .LINES(OUT_LINES), .BITS(WRAP_BITS)) output_2 (
      .clk, .rst_n, .en(out_ready), .in_data(long_columns), .in_valid(long_columns_valid),
      .out_data(scaled_columns), .out_valid(scaled_valid)
  );
  wf_swap #(.BITS(WRAP_BITS), .A(OUT_LINES), .B(TILE)) to_pixels (
      .in_data(scaled_columns), .out_data(scaled)
  );
  // The transform is linear, so what the pairs added can come off here, where the values are fewest.
  wf_trim #(
      .BITS(WRAP_BITS), .PIXELS(TILE * OUTPUT_COLUMNS), .FILTERS(OUTPUT_FILTERS),
      .HOLD(TILE / OUTPUT_COLUMNS), .GROUPS(FILTER_GROUPS * FILTERS / OUTPUT_FILTERS),
      .KEPT(OUT_DEPTH / OUTPUT_FILTERS), .MIDDLE(PAIRS), .CONSTANTS(PAIRS), .FILE(CONSTANTS_FILE),
      .LOAD_BITS(LOAD_BITS)
  ) trim (
      .clk, .rst_n, .load, .en(out_ready), .in_data(scaled), .in_valid(scaled_valid),
      .out_data(kept), .out_valid(kept_valid)
  );
  wf_winograd_divide #(.TILE(TILE), .LANES(TILE * OUT_LINES), .BITS(SUM_BITS)) divide (
      .clk, .rst_n, .en(out_ready), .in_data(kept), .in_valid(kept_valid),
      .out_data(exact), .out_valid(exact_valid)
  );
  wf_requantize #(
      .SUM_BITS(SUM_BITS), .BIAS_BITS(BIAS_BITS), .OUT_BITS(OUT_BITS), .LOW(LOW), .HIGH(HIGH),
      .PIXELS(TILE * OUTPUT_COLUMNS), .FILTERS(OUTPUT_FILTERS), .HOLD(TILE / OUTPUT_COLUMNS),
      .WORDS(OUT_DEPTH / OUTPUT_FILTERS), .FILE(REQUANTIZE_FILE), .LOAD_BITS(LOAD_BITS)
  ) requantize (
      .clk, .rst_n, .load, .en(out_ready), .in_data(exact), .in_valid(exact_valid),
      .out_data, .out_valid
  );

  // Read by the simulator's stall counters.
  wire [1:0] unused_activity = {!mac_en, mac_en && operands_valid};  // {blocked, busy}

`ifndef SYNTHESIS
  initial begin
    tile_is_2_or_4: assert (TILE == 2 || TILE == 4)
      else $fatal(1, "TILE must be 2 or 4.");
    channels_divide_depth: assert (DEPTH % CHANNELS == 0)
      else $fatal(1, "CHANNELS must divide DEPTH.");
    input_channels_divide_depth: assert (DEPTH % INPUT_CHANNELS == 0)
      else $fatal(1, "INPUT_CHANNELS must divide DEPTH.");
    output_filters_divide_out_depth: assert (OUT_DEPTH % OUTPUT_FILTERS == 0)
      else $fatal(1, "OUTPUT_FILTERS must divide OUT_DEPTH.");
    output_filters_divide_filters: assert (FILTERS % OUTPUT_FILTERS == 0)
      else $fatal(1, "OUTPUT_FILTERS must divide FILTERS.");
    output_columns_divide_tile: assert (TILE % OUTPUT_COLUMNS == 0)
      else $fatal(1, "OUTPUT_COLUMNS must divide TILE.");
    elements_divide_a_tile: assert (AREA % ELEMENTS == 0)
      else $fatal(1, "ELEMENTS must divide (TILE + 2)**2.");
    lines_divide_a_tile: assert (SIZE % INPUT_COLUMNS == 0 && SIZE % OUTPUT_ROWS == 0)
      else $fatal(1, "INPUT_COLUMNS and OUTPUT_ROWS must divide TILE + 2.");
  end

  always @(posedge clk) if (rst_n) begin
    if ($past(rst_n && in_valid && !in_ready)) begin
      input_is_held: assert (in_valid)
        else $error("in_valid must stay high until in_ready.");
    end
    if ($past(rst_n && out_valid && !out_ready)) begin
      output_is_held: assert (out_valid)
        else $error("out_valid must stay high until out_ready.");
    end
  end
`endif
endmodule
